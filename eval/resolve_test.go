package eval_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/gavel-eval/gavel/eval"
)

func TestTheWorstGradeDecidesATrial(t *testing.T) {
	for _, test := range []struct {
		grades []eval.Outcome
		err    string
		want   eval.Outcome
	}{
		{grades: []eval.Outcome{eval.Pass, eval.Skipped}, want: eval.Pass},
		{grades: []eval.Outcome{eval.Pass, eval.Unknown}, want: eval.Unknown},
		{grades: []eval.Outcome{eval.Unknown, eval.Error}, want: eval.Error},
		{grades: []eval.Outcome{eval.Error, eval.Fail}, want: eval.Fail},
		{want: eval.Error},
		{grades: []eval.Outcome{eval.Pass}, err: "crashed", want: eval.Error},
		{grades: []eval.Outcome{eval.Fail}, err: "crashed", want: eval.Fail},
	} {
		trial := eval.Trial{Error: test.err}
		for _, outcome := range test.grades {
			trial.Grades = append(trial.Grades, eval.Grade{Outcome: outcome})
		}
		if trial.Decide(); trial.Outcome != test.want {
			t.Errorf("%v with the error %q: got %s, want %s", test.grades, test.err, trial.Outcome, test.want)
		}
	}
}

func TestWhatOverridesTheJudge(t *testing.T) {
	digest := eval.Digest(shipping())
	review := func(h *eval.Header, digest string, outcome eval.Outcome) {
		key := eval.LabelKey{Case: "norway", Criterion: "tone", Digest: digest}
		h.SetReviews([]eval.Label{{LabelKey: key, Outcome: outcome}})
	}
	trust := func(h *eval.Header, status eval.Status, bucket string) {
		locales := map[string]eval.Status{"": status}
		h.Trust = map[string]*eval.Trust{"tone": {Status: status, Buckets: []string{bucket}, Locales: locales}}
	}
	c, a := shipping()
	otherDigest := eval.Digest(c, a.WithText("Yes."))

	for name, test := range map[string]struct {
		prepare func(*eval.Header)
		want    eval.Outcome
		by      string
	}{
		"nothing":                    {func(*eval.Header) {}, eval.Pass, ""},
		"a review":                   {func(h *eval.Header) { review(h, digest, eval.Fail) }, eval.Fail, eval.ByReview},
		"a review of another answer": {func(h *eval.Header) { review(h, otherDigest, eval.Fail) }, eval.Pass, ""},
		"high stakes":                {func(h *eval.Header) { h.Plan[0].HighStakes = true }, eval.Unknown, eval.ByHighStakes},
		"high stakes, reviewed": {func(h *eval.Header) {
			h.Plan[0].HighStakes = true
			review(h, digest, eval.Pass)
		}, eval.Pass, eval.ByReview},
		"a rejected judge": {func(h *eval.Header) { trust(h, eval.Rejected, "other") }, eval.Unknown, eval.ByDistrust},
		"a judge that is trusted here": {func(h *eval.Header) {
			h.Policy.Require = true
			trust(h, eval.Trusted, "delivery")
		}, eval.Pass, ""},
		"a judge that is trusted elsewhere": {func(h *eval.Header) {
			h.Policy.Require = true
			trust(h, eval.Trusted, "other")
		}, eval.Unknown, eval.ByDistrust},
	} {
		h := &eval.Header{
			Graders: []*eval.GraderInfo{{Name: "tone", Kind: eval.Criterion}},
			Plan:    []eval.Planned{{ID: "norway", Bucket: "delivery", Graders: []string{"tone"}}},
		}
		test.prepare(h)
		trial := &eval.Trial{CaseID: "norway", Digest: digest, Grades: []eval.Grade{{Name: "tone", Outcome: eval.Pass}}}
		h.Resolve(trial)

		by := ""
		if override := trial.Grades[0].Override; override != nil {
			by = override.By
		}
		if trial.Outcome != test.want || by != test.by {
			t.Errorf("%s: got %s by %q, want %s by %q", name, trial.Outcome, by, test.want, test.by)
		}
	}
}

func TestATotalIsUnknownWhileAMissingLevelCouldTipIt(t *testing.T) {
	for level, want := range map[int]eval.Outcome{1: eval.Fail, 3: eval.Unknown, 5: eval.Pass} {
		h := &eval.Header{
			Graders: []*eval.GraderInfo{
				{Name: "tone", Kind: eval.Criterion, Levels: []int{1, 3, 5}},
				{Name: "depth", Kind: eval.Criterion, Levels: []int{1, 3}},
				{Name: "total", Kind: eval.Total, PassAt: 6},
			},
			Plan: []eval.Planned{{ID: "a", Graders: []string{"tone", "depth", "total"}}},
		}
		trial := &eval.Trial{CaseID: "a", Grades: []eval.Grade{
			{Name: "tone", Outcome: eval.Pass, Level: &level}, {Name: "depth", Outcome: eval.Error},
		}}
		if h.Resolve(trial); trial.Grade("total").Outcome != want {
			t.Errorf("with the level %d: got %+v, want %s", level, trial.Grade("total"), want)
		}
	}
}

func TestAStopSurvivesWrapping(t *testing.T) {
	cause := errors.New("bad key")
	if err := fmt.Errorf("judge: %w", eval.Stop(cause)); !eval.IsStop(err) || !errors.Is(err, cause) {
		t.Errorf("%v lost its mark or its cause", err)
	}
	if eval.IsStop(cause) || eval.Stop(nil) != nil {
		t.Error("only a marked error stops a run")
	}
}

func TestALocaleFallsBackToTheNearestWiderOne(t *testing.T) {
	entries := map[string]bool{"zh": true, "zh-Hant": true, "pt_BR": true}
	for locale, want := range map[string]string{"zh-Hant-TW": "zh-Hant", "zh-CN": "zh", "pt-br": "pt_BR", "pt": ""} {
		if got := eval.LocaleKey(entries, locale); got != want {
			t.Errorf("%s: got %q, want %q", locale, got, want)
		}
	}
}
