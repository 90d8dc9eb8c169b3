package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/anonymize"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/text"
)

const (
	// shownToName is how many failures the model reads to name the kinds, and classifiedPerCall how many a call sorts.
	shownToName       = 40
	classifiedPerCall = 20
	// maxNewKinds bounds the kinds that one run adds.
	maxNewKinds = 8
)

// ByMeaning is [Of] after a model has sorted the failures that code leaves. One call names the kinds, and then every
// failure is put in one, so that the counts are no guess. model is a provider:name, or "" for the suite's judge.
//
// What was paid for is kept, also if the work stops. No failure of a run is sorted twice, unless the cache is off.
func ByMeaning(ctx context.Context, p *project.Project, run *project.Run, model string) (*Explanation, error) {
	cfg, err := modelOf(p, model)
	if err != nil {
		return nil, err
	}
	s := &classifier{project: p, header: run.Header}
	e, err := s.prepare(ctx, run)
	if err != nil {
		return nil, err
	}
	if len(s.open) > 0 {
		if err := s.run(ctx, cfg); err != nil {
			return nil, err
		}
		if e, err = Of(ctx, p, run); err != nil {
			return nil, err
		}
	}
	e.Usage = &s.usage
	if s.unread > 0 {
		e.Warnings.Addf("The model's replies left out %s. The same command asks for those again.",
			text.Count(s.unread, "failure"))
	}
	return e, nil
}

func modelOf(p *project.Project, name string) (llm.Config, error) {
	if p.Suite == nil {
		return llm.Config{}, cmp.Or(p.SuiteErr, problem.Errorf("a model needs the suite; name that with --suite"))
	}
	cfg := p.Suite.WritingModel(name)
	if cfg.Model == "" {
		return cfg, p.Suite.At.Errorf("the suite has no language model as its judge; name one with --model")
	}
	return cfg, nil
}

// A classifier holds the state of [ByMeaning].
type classifier struct {
	project *project.Project
	header  *eval.Header
	kinds   []Kind
	// open has one failure for each meaning that is not sorted yet.
	open []*failure
	// isNamed is set where the kinds were named for this very run before.
	isNamed bool

	mu          sync.Mutex
	assignments assignments
	usage       eval.Usage
	unread      int
}

func (s *classifier) prepare(ctx context.Context, run *project.Run) (*Explanation, error) {
	kept, err := loadRecord(s.project.Suite)
	if err != nil {
		return nil, err
	}
	e, err := Of(ctx, s.project, run)
	if err != nil {
		return nil, err
	}
	s.kinds, s.assignments = kept.Kinds, assignments{}
	if !s.project.Calls.NoCache && len(s.kinds) > 0 {
		if s.assignments, err = loadAssignments(ctx, s.project, s.header); err != nil {
			return nil, err
		}
	}
	s.isNamed = len(s.assignments) > 0 && !s.header.IsTraffic() // traffic grows, and so brings new kinds
	queued := map[string]bool{}
	for _, f := range e.toClassify() {
		name, isSorted := s.assignments[f.classifyKey()]
		if isGone := name != "" && s.kindNamed(name) == ""; (!isSorted || isGone) && !queued[f.classifyKey()] {
			s.open, queued[f.classifyKey()] = append(s.open, f), true
		}
	}
	// A hash orders them, so that the first few are a fair sample, and the same on every machine.
	ranks := make(map[*failure]float64, len(s.open))
	for _, f := range s.open {
		ranks[f] = eval.UniformHash("explain", f.id)
	}
	slices.SortFunc(s.open, func(a, b *failure) int { return cmp.Compare(ranks[a], ranks[b]) })
	return e, nil
}

// kindNamed returns the kind's name as the file spells it, or "".
func (s *classifier) kindNamed(name string) string {
	if at := slices.IndexFunc(s.kinds, func(k Kind) bool { return text.Equal(k.Name, name) }); at >= 0 {
		return s.kinds[at].Name
	}
	return ""
}

func (s *classifier) run(ctx context.Context, cfg llm.Config) (err error) {
	parts, err := s.project.Connect(ctx, project.Needs{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, parts.Close()) }()
	model, err := parts.Model(cfg)
	if err != nil {
		return err
	}
	stored, err := s.project.Store(ctx)
	if err != nil {
		return err
	}
	batches := slices.Collect(slices.Chunk(s.open, classifiedPerCall))
	if !s.isNamed {
		naming := func(ctx context.Context, _ int) error { return s.name(ctx, model) }
		if err := call.Each(ctx, parts.Loop().Showing(s.estimate(cfg, batches), 1), call.Indexes(1), naming); err != nil {
			return err
		}
	}
	title := ""
	if s.isNamed {
		title = s.estimate(cfg, batches)
	}
	err = call.Each(ctx, parts.Loop().Showing(title, len(batches)), call.Tasks(batches),
		func(ctx context.Context, batch []*failure) error { return s.classify(ctx, model, batch) })
	err = errors.Join(err, stored.SaveResult(s.header.Suite, sortedResult(s.header), s.assignments))
	return errors.Join(err, s.saveKinds())
}

// estimate says what the calls will cost, before the first is made.
func (s *classifier) estimate(cfg llm.Config, batches [][]*failure) string {
	const tokensOfKind, tokensOfChoice = 40, 12
	var u eval.Usage
	if !s.isNamed {
		u = usageOf(namingRequest(s.kinds, first(s.open, shownToName)), maxNewKinds*tokensOfKind)
		if s.header.IsTraffic() && !s.project.Suite.Redact.Off() { // the kinds are searched for names
			u.Add(&eval.Usage{Calls: 1, InputTokens: maxNewKinds * tokensOfKind})
		}
	}
	for _, batch := range batches {
		one := usageOf(sortingRequest(s.kinds, batch), len(batch)*tokensOfChoice)
		one.InputTokens += maxNewKinds * tokensOfKind
		u.Add(&one)
	}
	return fmt.Sprintf("Sorting %s by meaning: %s", text.Count(len(s.open), "explanation"), costOf(cfg, u))
}

func usageOf(req *llm.Request, replyTokens int) eval.Usage {
	const bytesInToken = 4
	size := len(req.System) + len(req.Messages[0].Content) + len(req.Schema)
	return eval.Usage{Calls: 1, InputTokens: size / bytesInToken, OutputTokens: replyTokens}
}

func costOf(cfg llm.Config, u eval.Usage) string {
	cost := "at an unknown price"
	if dollars, known := cfg.Cost(u); known {
		cost = "which cost about " + text.Cost(&dollars)
	}
	return fmt.Sprintf("%s to %s, with about %d tokens, %s.",
		text.Count(u.Calls, "call"), cfg.Model, u.InputTokens+u.OutputTokens, cost)
}

// name adds the kinds that the known ones do not cover.
func (s *classifier) name(ctx context.Context, model llm.Model) error {
	reply, err := model.Complete(ctx, namingRequest(s.kinds, first(s.open, shownToName)))
	if err != nil {
		return err
	}
	s.usage.Add(&reply.Usage)
	named, err := readKinds(reply)
	if err != nil {
		return err
	}
	if err := s.anonymize(ctx, model, named); err != nil {
		return err
	}
	known := len(s.kinds)
	for _, k := range named {
		// A kind that has a grader's name would take all its failures, and say nothing of them.
		isGrader := slices.ContainsFunc(s.header.Graders, func(g *eval.GraderInfo) bool {
			return slices.Equal(text.Words(g.Name), text.Words(k.Name))
		})
		if !isGrader && s.kindNamed(k.Name) == "" && len(s.kinds) < known+maxNewKinds {
			s.kinds = append(s.kinds, k)
		}
	}
	return nil
}

// anonymize replaces the personal data that a model has copied from failures into kinds, since their file gets committed.
func (s *classifier) anonymize(ctx context.Context, model llm.Model, kinds []Kind) error {
	redactor, err := s.project.Suite.OpenRedactor()
	if redactor == nil || len(kinds) == 0 {
		return err
	}
	standIns := new(anonymize.StandIns)
	if s.header.IsTraffic() {
		var texts []string
		for _, k := range kinds {
			texts = append(texts, k.Name, k.Description)
		}
		if standIns, err = anonymize.Find(ctx, model, texts, s.project.Suite.Redact.Keep); err != nil {
			return fmt.Errorf("the kinds are not kept, as they could not be searched for users' names: %w", err)
		}
	}
	for i := range kinds {
		k := &kinds[i]
		k.Name, k.Description = standIns.Replace(redactor.Text(k.Name)), standIns.Replace(redactor.Text(k.Description))
	}
	return nil
}

// saveKinds comes last, since a web page that is open looks again when the file changes.
func (s *classifier) saveKinds() error {
	if len(s.kinds) == 0 {
		return nil
	}
	return editRecord(s.project.Suite, func(r *record) {
		for _, k := range s.kinds {
			if !slices.ContainsFunc(r.Kinds, func(known Kind) bool { return known.Name == k.Name }) {
				r.Kinds = append(r.Kinds, k)
			}
		}
	})
}

func (s *classifier) classify(ctx context.Context, model llm.Model, batch []*failure) error {
	if len(s.kinds) == 0 {
		return nil
	}
	reply, err := model.Complete(ctx, sortingRequest(s.kinds, batch))
	if eval.IsStop(err) || ctx.Err() != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	choices := make([]string, len(batch))
	if err == nil { // the loop reports an outage
		s.usage.Add(&reply.Usage)
		choices = readChoices(reply, len(batch))
	}
	for i, choice := range choices {
		if name := s.kindNamed(choice); name != "" || text.Equal(choice, noKind) {
			s.assignments[batch[i].classifyKey()] = name
		} else {
			s.unread++
		}
	}
	return nil
}
