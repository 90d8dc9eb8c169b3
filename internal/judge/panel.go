package judge

import (
	"fmt"
	"math"
	"slices"

	"github.com/gavel-eval/gavel/eval"
)

// decide returns the grade that the members' votes come to. A majority is more than half of all
// members, those that gave no verdict included, so no missing vote could have overturned it.
func decide(votes []eval.Grade) eval.Grade {
	if len(votes) == 1 {
		return votes[0]
	}
	grade, count := gather(votes)
	passes, fails, errs, half := count[eval.Pass], count[eval.Fail], count[eval.Error], len(votes)/2
	switch {
	case passes > half:
		grade.Outcome = eval.Pass
	case fails > half:
		grade.Outcome = eval.Fail
	case max(passes, fails)+errs > half:
		grade.Outcome = eval.Error
	default:
		grade.Outcome = eval.Unknown
	}
	if passes+fails == len(votes) {
		grade.Score = new(float64(passes) / float64(len(votes)))
	}
	if grade.Outcome == eval.Unknown && count[eval.Unknown] <= half {
		grade.Explanation = fmt.Sprintf(
			"The panel is split: %d pass, %d fail, %d neither.",
			passes,
			fails,
			len(votes)-passes-fails,
		)
		return grade
	}
	first := slices.IndexFunc(votes, func(v eval.Grade) bool { return v.Outcome == grade.Outcome })
	grade.Explanation = backed(votes, count, grade.Outcome)
	if grade.Outcome.Resolved() && votes[first].Level != nil {
		if level := medianLevel(votes, math.MinInt); level == medianLevel(votes, math.MaxInt) {
			grade.Level = &level
		}
	}
	return grade
}

// gather returns a panel's grade with all but its outcome, and the number of votes for each outcome.
func gather(votes []eval.Grade) (eval.Grade, map[eval.Outcome]int) {
	grade := eval.Grade{Votes: votes, Cached: true}
	count := map[eval.Outcome]int{}
	for _, v := range votes {
		count[v.Outcome]++
		grade.Cached = grade.Cached && v.Cached
		grade.LatencyMS = max(grade.LatencyMS, v.LatencyMS)
		grade.Flags = append(grade.Flags, v.Flags...)
		if v.Usage != nil && grade.Usage == nil {
			grade.Usage = new(eval.Usage)
		}
		grade.Usage.Add(v.Usage)
	}
	return grade, count
}

// backed explains an outcome by the first vote for it.
func backed(votes []eval.Grade, count map[eval.Outcome]int, o eval.Outcome) string {
	first := slices.IndexFunc(votes, func(v eval.Grade) bool { return v.Outcome == o })
	if votes[first].Explanation == "" { // the verdict came first
		return ""
	}
	return fmt.Sprintf("%d of %d judges: %s", count[o], len(votes), votes[first].Explanation)
}

// medianLevel returns the lower median of the votes' levels, with each error as the level given.
func medianLevel(votes []eval.Grade, forError int) int {
	var levels []int
	for _, v := range votes {
		if v.Level != nil {
			levels = append(levels, *v.Level)
		} else if v.Outcome == eval.Error {
			levels = append(levels, forError)
		}
	}
	slices.Sort(levels)
	return levels[(len(levels)-1)/2]
}
