package prompt

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/run"
)

// An entry is what the journal keeps of a trial.
type entry struct {
	Trial *eval.Trial `json:"trial"`
	// Final is false while the trial waits for its grades, or is worth another try.
	Final bool `json:"final"`
	// Control is what it took to find that the trial's error was the candidate's fault.
	Control *eval.Usage `json:"control,omitempty"`
}

// A slot is one trial of a candidate.
type slot struct {
	*item
	index int
	key   string
	entry
	isResumed bool
}

// A batch is one candidate's trials on some cases.
type batch struct {
	*study
	slots []*slot
	// open connects the candidate's app, when the journal first lacks a trial.
	open func() (*project.Parts, error)

	mu           sync.Mutex
	serverFailed bool
}

// play returns a candidate's results on some cases. It makes only the trials that the journal lacks.
func (s *study) play(ctx context.Context, c *candidate, items []*item) ([]*play, error) {
	key := c.key()
	if s.played[key] == nil {
		s.played[key] = map[*item]*play{}
	}
	known := s.played[key]
	b := s.newBatch(ctx, c)
	for _, it := range items {
		for i := 0; known[it] == nil && i < len(it.Trials); i++ {
			b.slots = append(
				b.slots,
				&slot{item: it, index: i, key: eval.Fingerprint(key, it.ID, it.Fingerprint, strconv.Itoa(i))},
			)
		}
	}
	if err := b.run(ctx, c != s.start); err != nil {
		return nil, err
	}
	for _, sl := range b.slots {
		if known[sl.item] == nil {
			known[sl.item] = &play{item: sl.item}
		}
		usage := usageOf(sl.Trial)
		s.overrun.made += usage.Calls
		s.overrun.bounds += sl.mostCalls / len(sl.Trials)
		usage.Add(sl.Control)
		known[sl.item].add(s.header, sl.Trial, usage.Calls)
		s.result.spend(usage, sl.isResumed)
	}
	plays := make([]*play, len(items))
	for i, it := range items {
		plays[i] = known[it]
	}
	return plays, nil
}

func (s *study) newBatch(ctx context.Context, c *candidate) *batch {
	return &batch{study: s, open: sync.OnceValues(func() (*project.Parts, error) { return s.appOf(ctx, c) })}
}

// An app is the parts with the target as one candidate prompts it.
type app struct {
	*project.Parts
	of    *candidate
	close func() error
}

// appOf connects a candidate's app, and closes the one before. Each has its own processes, and may listen on a port.
func (s *study) appOf(ctx context.Context, c *candidate) (*project.Parts, error) {
	if s.app != nil && s.app.of == c {
		return s.app.Parts, nil
	}
	if s.app != nil {
		if err := s.app.close(); err != nil {
			return nil, err
		}
	}
	prompted, err := s.suite.WithPrompt(c.prompt())
	if err != nil {
		return nil, err
	}
	s.app = &app{of: c}
	s.app.close, err = s.parts.OpenScoped(func() (err error) {
		s.app.Parts, err = s.parts.WithTargetOf(ctx, prompted, s.header.Simulator != nil)
		return err
	})
	return s.app.Parts, err
}

// loop is for work whose progress counts calls, and not tasks.
func (s *study) loop() call.Loop {
	loop := s.parts.Loop()
	loop.Progress = nil
	return loop
}

func (s *study) showCalls(calls int) {
	for range calls {
		s.parts.Progress.Step("")
	}
}

// run fills the slots. Where many trials got no answer, the fault may be the candidate's, as with a prompt that is too
// long. That is so if the user's own prompt still gets one, and the errors are then the candidate's results.
func (b *batch) run(ctx context.Context, mayBeAtFault bool) error {
	err := call.Each(ctx, b.loop(), call.Tasks(b.slots), b.fill)
	var control *eval.Usage
	if errors.As(err, new(*call.Outage)) && mayBeAtFault && !b.serverFailed {
		if control = b.control(ctx); control != nil {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	for _, sl := range b.slots {
		if !sl.Final {
			sl.Final, sl.Control, control = true, control, nil
			err = cmp.Or(err, b.journal.write(ctx, sl.key, sl.entry))
		}
	}
	return err
}

// control asks the app with the user's own prompt. It returns what that took, or nil if the app gave no answer.
func (b *batch) control(ctx context.Context) (usage *eval.Usage) {
	app, err := b.appOf(ctx, b.start)
	if err != nil {
		return nil
	}
	it := b.cases.raced[0]
	err = call.Each(ctx, b.loop(), call.Indexes(1), func(ctx context.Context, _ int) error {
		answer, err := app.Target.Answer(ctx, it.c, it.Trials[0])
		usage = new(usageOf(&eval.Trial{Answer: answer}))
		return err
	})
	if err != nil {
		return nil
	}
	return usage
}

func (b *batch) fill(ctx context.Context, sl *slot) error {
	if _, err := b.journal.read(ctx, sl.key, &sl.entry); err != nil {
		return err
	}
	if sl.isResumed = sl.Final; sl.Final {
		sl.Trial.Case = sl.c
	} else if err := b.make(ctx, sl); err != nil {
		return err
	}
	b.showCalls(usageOf(sl.Trial).Calls)
	return nil
}

// make plays a trial, or goes on with the one that the slot has.
func (b *batch) make(ctx context.Context, sl *slot) error {
	parts, err := b.open()
	if err != nil {
		return err
	}
	parts = parts.ForTrial(sl.index)
	job := &run.Job{
		Case: sl.c, Number: sl.Trials[sl.index], Checks: sl.graders.Checks, Criteria: parts.Graders(sl.graders.Criteria),
	}
	if saved := sl.Trial; saved != nil && saved.Answer != nil {
		job.Answer, job.Grades, job.Resumes = saved.Answer, saved.Grades, b.header
	}
	isFinal := func(t *eval.Trial) bool { return t.Outcome != "" && t.Answer != nil && call.Unanswered(ctx) == nil }
	save := func(t *eval.Trial) error {
		bare := *t
		bare.Case = nil
		return b.journal.write(ctx, sl.key, entry{Trial: &bare, Final: isFinal(t)})
	}
	if sl.Trial, err = (&run.Runner{Target: parts.Target, Save: save}).Trial(ctx, job); err != nil {
		return err
	}
	sl.Final = isFinal(sl.Trial)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.serverFailed = b.serverFailed || call.IsServerFault(call.Unanswered(ctx))
	if sl.Trial.Answer == nil {
		call.NoteUnanswered(ctx, errors.New("the app failed: "+sl.Trial.Error))
	}
	return nil
}
