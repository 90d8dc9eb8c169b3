package change

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/report"
)

// A DiffCase is one case in both runs.
type DiffCase struct {
	ID       string `json:"id"`
	Bucket   string `json:"bucket"`
	Locale   string `json:"locale,omitempty"`
	Question string `json:"question"`
	// Concealed marks a holdout case whose texts were left out.
	Concealed bool `json:"concealed,omitempty"`
	// Old and New are the finished trials. One is empty for a case that was added or removed.
	Old []DiffTrial `json:"old"`
	New []DiffTrial `json:"new"`
}

// A DiffTrial is an answer with its grades, as they count.
type DiffTrial struct {
	Number    int             `json:"trial"`
	Outcome   eval.Outcome    `json:"outcome"`
	Error     string          `json:"error,omitempty"`
	Answer    string          `json:"answer"`
	ToolCalls []eval.ToolCall `json:"tool_calls,omitempty"`
	// Transcript is set for an answer that is more than its text.
	Transcript *eval.Transcript `json:"transcript,omitempty"`
	Grades     []DiffGrade      `json:"grades"`
	// Whole is the trial that all this comes from, concealed if its case is.
	Whole *eval.Trial `json:"-"`
}

// A DiffGrade is a check's or a criterion's outcome, and the reason for it.
type DiffGrade struct {
	Name        string       `json:"name"`
	Outcome     eval.Outcome `json:"outcome"`
	Level       *int         `json:"level,omitempty"`
	Explanation string       `json:"explanation"`
}

// Case reads a case of either run, with both answers and their explanations.
func (d *Diff) Case(ctx context.Context, id string) (*DiffCase, error) {
	var c *DiffCase
	concealed := false
	for _, run := range []eval.Run{d.runs.Old, d.runs.New} {
		if position, ok := run.Header().Position(id); ok {
			p := &run.Header().Plan[position]
			c = &DiffCase{ID: id, Bucket: p.Bucket, Locale: p.Locale}
			concealed = concealed || p.Split == eval.Holdout && !d.reveal // on both sides, if it is so on one
		}
	}
	if c == nil {
		return nil, problem.Errorf("neither run has a case %q; %s", id, problem.Suggest(id, slices.Concat(d.Broken, d.Fixed)))
	}
	var oldErr, newErr error
	c.Concealed = concealed
	c.Old, oldErr = c.read(ctx, d.runs.Old)
	c.New, newErr = c.read(ctx, d.runs.New)
	return c, cmp.Or(oldErr, newErr)
}

func (c *DiffCase) read(ctx context.Context, run eval.Run) ([]DiffTrial, error) {
	stored, err := run.Case(ctx, c.ID)
	trials := make([]DiffTrial, len(stored))
	for i, t := range stored {
		if c.Concealed {
			t = t.Conceal()
		}
		trials[i] = DiffTrial{Number: t.Number, Outcome: t.Outcome, Error: t.Error, Grades: make([]DiffGrade, len(t.Grades))}
		trials[i].Whole = t
		if t.Case != nil {
			c.Question = t.Case.Question()
		}
		if t.Answer != nil && !t.Concealed {
			trials[i].Answer, trials[i].ToolCalls = t.Answer.Text, t.Answer.ToolCalls
			trials[i].Transcript = report.StepsBeyondText(t.Answer)
		}
		for j, g := range t.Grades {
			trials[i].Grades[j] = DiffGrade{g.Name, g.Outcome, g.Level, g.Explanation}
		}
	}
	return trials, err
}

// Cases reads the first of the cases with these ids, up to limit.
func (d *Diff) Cases(ctx context.Context, ids []string, limit int) ([]*DiffCase, error) {
	cases := make([]*DiffCase, min(limit, len(ids)))
	for i := range cases {
		var err error
		cases[i], err = d.Case(ctx, ids[i])
		if err != nil {
			return nil, err
		}
	}
	return cases, nil
}

// WriteJSON writes the diff, with the texts of up to limit broken cases and as many fixed ones.
func (d *Diff) WriteJSON(ctx context.Context, w io.Writer, limit int) error {
	ids := slices.Concat(d.Broken[:min(limit, len(d.Broken))], d.Fixed[:min(limit, len(d.Fixed))])
	return report.WriteJSONLists(
		w,
		d,
		report.List{Name: "cases", Len: len(ids), Item: func(i int) (any, error) { return d.Case(ctx, ids[i]) }},
	)
}
