package web

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/explain"
	"github.com/gavel-eval/gavel/internal/monitor"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/store"
)

const (
	// keptRuns is how many runs stay open. A run is held without its texts.
	keptRuns = 4
	// huge is the number of trials from which only two runs stay open, as a diff needs.
	huge = 50_000
)

// A Run is a run as it stands with people's reviews. Requests share it, so nothing may change it.
type Run struct {
	*report.Report
	// Name is its reference in URLs: an id, traffic, traffic:DAY or a run file's.
	Name string
	// Title is such as "Run 12".
	Title string
	// otherSuite, if set, says that the labels are another suite's.
	otherSuite string

	overview *overview
	// order has every planned trial, those that matter most to the decision first.
	order  []trialRef
	search memo[*index]
	queue  memo[*queue]
	// largestCauses may rest on a sample of the failures: see [Server.explained].
	largestCauses *explain.Explanation
	allCauses     memo[*explain.Explanation]

	// basis tells whether the run can be decided again without reading its trials.
	basis revision
}

// IsTraffic reports whether the run is production traffic, which has no rules and so no decision.
func (r *Run) IsTraffic() bool { return store.IsTraffic(r.Name) }

// open returns the run that ref names: an id, latest, latest~N, traffic, traffic:DAY or the name of a
// run file that was given or uploaded. It never opens a path.
func (s *Server) open(ctx context.Context, ref string) (*Run, error) {
	src, err := s.locate(ctx, ref)
	if err != nil {
		return nil, err
	}
	return s.opening(src).wait(ctx)
}

// openSoon is [Server.open] for a page that can be asked for again: see [errBusy].
func (s *Server) openSoon(ctx context.Context, ref string) (*Run, error) {
	src, err := s.locate(ctx, ref)
	if err != nil {
		return nil, err
	}
	return s.opening(src).waitBriefly(ctx, src.trials)
}

// A source is where a run comes from, and its state.
type source struct {
	name, title string
	// ref is what [project.Project.Open] takes for it, and arg what a command does.
	ref, arg string
	uid      string
	ended    bool
	trials   int
	revision revision
	// labels is the start of the revision that stands for the labels.
	labels string
}

func (s *Server) locate(ctx context.Context, ref string) (*source, error) {
	return s.locateWith(ctx, ref, s.labelStamp())
}

func (s *Server) locateWith(ctx context.Context, ref, labels string) (*source, error) {
	src := &source{name: ref, ref: ref, arg: ref, revision: revision{Content: labels}, labels: labels}
	if f := s.files.find(ref); f != nil {
		src.title, src.arg, src.revision.Content = f.title, f.arg, src.revision.Content+fileStamp(f.path)
		src.ref, src.uid, src.trials = f.path, f.header.UID, f.cases
		return src, nil
	}
	missing := notFound(fmt.Sprintf("There is no run %q here.", ref))
	if !store.IsRef(ref) && !store.IsTraffic(ref) || store.Missing(s.History.Location) {
		return nil, missing
	}
	stored, err := s.History.Store(ctx)
	if err != nil {
		return nil, err
	}
	if store.IsTraffic(ref) {
		src.title = strings.TrimSpace("Traffic " + strings.TrimPrefix(ref[len(eval.Traffic):], ":"))
		src.revision.Progress, src.trials, err = s.trafficRevision(ctx)
		return src, err
	}
	id, err := stored.Resolve(ctx, s.suiteName(), ref)
	if err != nil {
		return nil, err
	}
	state, err := stored.RunState(ctx, id)
	if err != nil || state == nil {
		return nil, cmp.Or(err, missing)
	}
	src.name = strconv.FormatInt(id, 10)
	src.arg, src.title, src.uid, src.trials = src.name, "Run "+src.name, state.UID, state.Trials
	src.ref, src.ended = project.ByUID(state.UID), state.End != nil
	end, err := json.Marshal(state.End)
	src.revision = revision{src.revision.Content + state.UID + string(end), strconv.Itoa(state.Trials)}
	return src, err
}

// trafficRevision changes whenever traffic comes or is graded.
func (s *Server) trafficRevision(ctx context.Context) (revision string, graded int, err error) {
	stored, err := s.History.StoreIfAny(ctx)
	if stored == nil {
		return "", 0, err
	}
	counts, err := stored.Traffic(s.suiteName()).Counts(ctx, "")
	// Traffic that has stopped changes no count, and yet the decision.
	return fmt.Sprint(counts, time.Now().Truncate(10*time.Minute)), monitor.StagesOf(counts).Graded, err
}

func (s *Server) opening(src *source) *entry[*Run] {
	earlier := s.runs.kept(src.name)
	return s.runs.start(s, src.name, src.revision, func(ctx context.Context) (*Run, error) {
		if src.trials >= huge {
			s.runs.keepOnly(2)
		}
		run, err := s.read(ctx, src, earlier)
		if err == nil {
			run.overview, run.order = overviewOf(run), orderOf(run)
			run.largestCauses, err = run.Causes(ctx)
		}
		return run, err
	})
}

// read opens a run. A suite or a label file that is being edited must not keep anyone from reading it.
// earlier may be nil. If it has the same trials, a review does not cost a reading of them all.
func (s *Server) read(ctx context.Context, src *source, earlier *Run) (*Run, error) {
	p := s.reader()
	if !project.IsStored(src.ref) {
		// Requests may still read the file after the memo has let it go, so the collector closes it.
		p.History = new(project.History)
	}
	var opened *project.Run
	var err error
	if earlier != nil && earlier.basis == src.basis() {
		opened, err = p.Reopen(ctx, earlier.Run)
	} else {
		opened, err = p.Open(ctx, src.ref, project.OpenOptions{Lenient: true, Name: src.arg})
	}
	if err != nil {
		return nil, err
	}
	run := &Run{Report: report.In(p, opened), Name: src.name, Title: src.title, basis: src.basis()}
	if p.Suite != nil && p.Suite.Name != run.Header.Suite {
		run.otherSuite = fmt.Sprintf(
			"This run is of the suite %s, and the labels are those of %s.",
			run.Header.Suite,
			p.Suite.Name,
		)
	}
	return run, nil
}

// basis stands for a run's trials, whatever the labels say.
func (src *source) basis() revision {
	return revision{strings.TrimPrefix(src.revision.Content, src.labels), src.revision.Progress}
}
