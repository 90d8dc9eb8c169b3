package run

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/store"
)

// otherFlag names a flag that is given beside --resume, and that the run was not started with.
func (l *launch) otherFlag(ctx context.Context, h *eval.Header) string {
	opt, calls, asked, was := &l.opt, &l.project.Calls, l.opt.Selection, h.Selection
	other := func(asked, was []string) bool {
		return len(asked) > 0 && !slices.Equal(slices.Sorted(slices.Values(asked)), slices.Sorted(slices.Values(was)))
	}
	for _, flag := range []struct {
		name    string
		differs bool
	}{
		{"--bucket", other(asked.Buckets, was.Buckets)},
		{"--tag", other(asked.Tags, was.Tags)},
		{"--locale", other(asked.Locales, was.Locales)},
		{"--source", other(asked.Sources, was.Sources)},
		{"--case", opt.Failed == "" && other(asked.Cases, was.Cases)}, // --failed adds to them
		{"--split", other(asked.Splits, was.Splits)},
		{"--trials", asked.Trials != 0 && asked.Trials != was.Trials},
		{"--failed", opt.Failed != "" && !l.sameRun(ctx, opt.Failed, h.FailedIn)},
		{"--answers", opt.Answers != "" && !l.sameRun(ctx, opt.Answers, h.AnswersFrom)},
		{"--baseline", opt.Baseline != "" && (h.Baseline == nil || !l.sameRun(ctx, opt.Baseline, h.Baseline.Ref))},
		{"--replay", calls.Replay != "" && l.fromSuite(calls.Replay) != h.Replay},
		{"--record", calls.Record != "" && l.fromSuite(calls.Record) != h.Record},
		{"--no-cache", calls.NoCache && !h.NoCache},
		{"--quick", opt.Quick && h.Quick == nil},
		{"--risk", opt.Risk != 0 && h.Quick != nil && opt.Risk != h.Quick.Risk},
		{"--note", opt.Note != "" && opt.Note != h.Note},
		{"--meta", len(opt.Meta) > 0 && !maps.Equal(opt.Meta, h.Meta)},
	} {
		if flag.differs {
			return flag.name
		}
	}
	return ""
}

// sameRun reports whether ref names the run that a header refers to: see [launch.lastingRef]. When a command is
// repeated to resume a run, "latest" means the latest before that run.
func (l *launch) sameRun(ctx context.Context, ref, lasting string) bool {
	if lasting == "" {
		return false
	}
	kept, err := l.project.Identify(ctx, l.refOf(lasting))
	if err != nil {
		return l.fromSuite(ref) == lasting // whoever needs it reports that it is gone
	}
	return slices.ContainsFunc([]string{ref, oneEarlier(ref)}, func(ref string) bool {
		named, err := l.project.Identify(ctx, ref)
		if _, isLatest, _ := store.ParseRef(ref); err == nil && isLatest && named.Variant != nil {
			return slices.Contains(named.Variant.Runs, kept.UID)
		}
		return err == nil && named.UID == kept.UID
	})
}

// oneEarlier turns latest~N into latest~N+1, and leaves any other name as it is.
func oneEarlier(ref string) string {
	if n, latest, _ := store.ParseRef(ref); latest {
		return fmt.Sprint("latest~", n+1)
	}
	return ref
}
