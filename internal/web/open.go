package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/monitor"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/text"
)

// keptRuns is how many runs stay open. A run is held without its texts.
const keptRuns = 4

// A Run is a run as it stands with people's reviews. Requests share it, so nothing may change it.
type Run struct {
	*report.Report
	// Name is its reference in URLs: an id, traffic, traffic:DAY or a run file's.
	Name string
	// Title is such as "Run 12".
	Title string
	// Remarks say how the labels bear on it, and Faults why they were left out.
	Remarks, Faults []string

	overview *overview
	// order has every planned trial, those that matter most to the decision first.
	order  []trialRef
	search memo[*index]
	queue  memo[*queue]

	// basis and bare, the header without today's labels, are for [Server.amend].
	basis revision
	bare  *eval.Header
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
	return s.opening(src).soon(ctx, src.trials)
}

// A source is where a run comes from, and its state.
type source struct {
	name, title string
	// arg is what a command takes for it.
	arg      string
	uid      string
	ended    bool
	trials   int
	revision revision
	// labels is the start of the revision that stands for the labels.
	labels string
	read   func(context.Context) (eval.Run, error)
}

func (s *Server) locate(ctx context.Context, ref string) (*source, error) {
	return s.locateWith(ctx, ref, s.labelStamp())
}

func (s *Server) locateWith(ctx context.Context, ref, labels string) (*source, error) {
	src := &source{name: ref, arg: ref, revision: revision{Firm: labels}, labels: labels}
	if f := s.files.find(ref); f != nil {
		src.title, src.arg, src.revision.Firm = f.title, f.arg, src.revision.Firm+fileStamp(f.path)
		src.uid, src.trials = f.header.UID, f.cases
		// Requests may still read it after the memo has let it go, so the collector closes it.
		src.read = func(context.Context) (eval.Run, error) { return store.OpenRunFile(f.path) }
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
		src.revision.Flowing, src.trials, err = s.trafficRevision(ctx)
		src.read = func(ctx context.Context) (eval.Run, error) { return stored.FindTraffic(ctx, s.suiteName(), ref) }
		return src, err
	}
	id, err := stored.Resolve(ctx, s.suiteName(), ref)
	if err != nil {
		return nil, err
	}
	pulse, err := stored.Pulse(ctx, id)
	if err != nil || pulse == nil {
		return nil, cmp.Or(err, missing)
	}
	src.name = strconv.FormatInt(id, 10)
	src.arg, src.title, src.uid, src.trials = src.name, "Run "+src.name, pulse.UID, pulse.Trials
	src.ended = pulse.End != nil
	src.read = func(ctx context.Context) (eval.Run, error) { return stored.Find(ctx, "", src.name) }
	src.revision = revision{fmt.Sprint(src.revision.Firm, pulse.UID, pulse.End), strconv.Itoa(pulse.Trials)}
	return src, nil
}

// trafficRevision changes whenever traffic comes or is graded.
func (s *Server) trafficRevision(ctx context.Context) (revision string, graded int, err error) {
	stored, err := s.History.StoreIfAny(ctx)
	if stored == nil {
		return "", 0, err
	}
	counts, err := stored.Traffic(s.suiteName()).Counts(ctx, "")
	return fmt.Sprint(counts), monitor.StagesOf(counts).Graded, err
}

func (s *Server) opening(src *source) *entry[*Run] {
	earlier := s.runs.kept(src.name)
	return s.runs.start(s, src.name, src.revision, func(ctx context.Context) (run *Run, err error) {
		if earlier != nil && earlier.basis == src.basis() {
			run, err = s.amend(ctx, earlier)
		} else {
			run, err = s.read(ctx, src)
		}
		if err == nil {
			run.overview, run.order = overviewOf(run), orderOf(run)
		}
		return run, err
	})
}

func (s *Server) read(ctx context.Context, src *source) (*Run, error) {
	found, err := src.read(ctx)
	if err != nil {
		return nil, err
	}
	run := &Run{Name: src.name, Title: src.title, basis: src.basis(), bare: found.Header().Copy()}
	s.addLabels(run, found.Header())
	run.Report, err = report.Of(ctx, found)
	if err != nil {
		return nil, err
	}
	run.Ref, run.Command = src.arg, s.Command
	return run, nil
}

// addLabels lays the suite's labels over a header. A suite or a label file that is being edited must
// not keep anyone from reading a run.
func (s *Server) addLabels(run *Run, h *eval.Header) {
	if !s.hasSuite() {
		return
	}
	current, err := s.suite()
	if err == nil && current.Name != h.Suite {
		run.Remarks = append(
			run.Remarks,
			fmt.Sprintf("This run is of the suite %s, and the labels are those of %s.", h.Suite, current.Name),
		)
	}
	if err == nil {
		var changed int
		files := current.LabelFiles()
		changed, err = project.ApplyReviews(files, h)
		if changed > 0 && !run.IsTraffic() {
			run.Remarks = append(run.Remarks, fmt.Sprintf("With %s made since the run.", text.Count(changed, "review")))
		}
		err = errors.Join(err, project.AddSample(files, h), project.AddTrustToTraffic(current, h))
	}
	if err != nil {
		run.Faults = append(run.Faults, "People's labels may be left out: "+err.Error())
	}
}
