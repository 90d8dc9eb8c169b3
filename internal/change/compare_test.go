package change

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/suite"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A stored comparison has all that a review needs, with neither its runs nor a judge at hand.
func TestStoredPairCanBeReviewed(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), suite.DefaultFile)
	must(t, os.WriteFile(path, []byte("name: shop\n"), 0o666))
	s, err := suite.Load(path)
	must(t, err)
	defer s.Close()
	db, err := store.Open(ctx, store.Beside(s.Dir))
	must(t, err)
	defer db.Close()

	asked := &eval.Case{ID: "a", Input: eval.Ask("Really?")}
	digest, reversed := eval.PairDigest(asked, &eval.Answer{Text: "Yes."}, &eval.Answer{Text: "No."})
	for range 2 {
		run, err := db.CreateComparison(ctx, &eval.Header{
			Suite:     s.Name,
			Comparing: new(eval.Comparing),
			Sides:     &eval.Sides{Old: eval.Side{UID: "old"}, New: eval.Side{UID: "new"}},
			Plan:      []eval.Planned{{ID: "a", Bucket: eval.DefaultBucket, Trials: []int{1}}},
		})
		must(t, err)
		pair := &eval.Pair{
			CaseID: "a",
			Number: 1,
			Bucket: eval.DefaultBucket,
			Texts: &eval.PairTexts{
				Case: asked,
				Old:  &eval.Answer{Text: "No."},
				New:  &eval.Answer{Text: "Yes."},
			},
			Preferences: []eval.Preference{
				{
					Criterion: eval.Overall,
					Result:    eval.Inconsistent,
					Orders:    make([]eval.Grade, 2),
					Digest:    digest,
					Reversed:  reversed,
				},
			},
		}
		must(t, run.Save(pair.Trial()))
		must(t, run.SetEnd(new(eval.End)))
	}
	listed, err := db.Comparisons(ctx, "new")
	must(t, err)
	if len(listed) != 1 || listed[0].ID != 2 {
		t.Fatalf("listed %+v, want only the newer comparison of the two runs", listed)
	}
	r, err := LoadComparison(ctx, s, db, 2, false)
	must(t, err)
	if r.Decision != eval.Undecided || len(r.Findings) != 1 || len(r.Findings[0].Review) != 1 {
		t.Fatalf("before the review: %s, %+v", r.Decision, r.Findings)
	}

	run, err := db.Comparison(ctx, 2)
	must(t, err)
	pairs, err := PairsOf(ctx, run, "a")
	must(t, err)
	_, err = project.RecordPairReview(
		s.LabelFiles(),
		pairs[0].Texts,
		project.Review{Criterion: eval.Overall, Verdict: "new", Rater: "ana"},
	)
	must(t, err)
	r, err = LoadComparison(ctx, s, db, 2, false)
	must(t, err)
	if r.Decision != eval.Passed || r.Wins != 1 || r.Findings[0].Review != nil ||
		r.Findings[0].Explanation != "Decided by ana." {
		t.Errorf("after the review: %s, %s, %+v", r.Decision, r.PairCounts, r.Findings)
	}
}
