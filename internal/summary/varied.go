package summary

import "github.com/gavel-eval/gavel/eval"

// A Variation says what varied between the trials of a case that both passed and failed.
type Variation string

// The variations.
const (
	// AppVaried is other answers, each of which got one outcome.
	AppVaried Variation = "app"
	// JudgeVaried and CheckVaried are one answer that got both outcomes.
	JudgeVaried Variation = "judge"
	CheckVaried Variation = "check"
	// BothVaried is other answers, of which one got both outcomes.
	BothVaried Variation = "both"
)

// Varied returns "" for a case that did not both pass and fail.
func (s *Summary) Varied(c *Case) Variation {
	if n := c.Counts(""); n.Pass == 0 || n.Fail == 0 {
		return ""
	}
	var byGrader Variation
	byDigest := map[string]*Result{}
	for i := range c.Results {
		switch r, first := &c.Results[i], byDigest[c.Results[i].Digest]; {
		case !r.Outcome.Resolved():
		case first == nil:
			byDigest[r.Digest] = r
		case first.Outcome != r.Outcome:
			byGrader = s.graderThatVaried(c, first, r)
		}
	}
	switch {
	case byGrader == "":
		return AppVaried
	case len(byDigest) > 1:
		return BothVaried
	}
	return byGrader
}

func (s *Summary) graderThatVaried(c *Case, a, b *Result) Variation {
	for i := range min(len(a.Marks), len(b.Marks)) {
		info := s.Header.Grader(c.Graders[i])
		if a.Marks[i].Outcome != b.Marks[i].Outcome && info != nil && info.Kind == eval.Criterion {
			return JudgeVaried
		}
	}
	return CheckVaried
}
