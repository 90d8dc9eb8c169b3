package store

import (
	"context"
	"iter"
	"slices"
	"strconv"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/text"
)

// Imported says what became of a run from elsewhere.
type Imported struct {
	Run   int64  `json:"run"`
	UID   string `json:"uid"`
	Suite string `json:"suite"`
	// Added is false if the store had the run already. It then counts nothing.
	Added  bool `json:"added"`
	Trials int  `json:"trials"`
	// Concealed counts the holdout's trials that came without their texts.
	Concealed int `json:"concealed"`
}

// Import copies a run, whole or not at all, unless the store has it. It changes the run's header to
// this store's ids.
func (s *Store) Import(ctx context.Context, run eval.Run) (_ *Imported, err error) {
	h := run.Header()
	if h.IsTraffic() || h.UID == "" {
		return nil, problem.Errorf("is not a run of a suite; to move traffic, give its logs to %s", hint.Gavel("monitor"))
	}
	result := &Imported{UID: h.UID, Suite: h.Suite}
	result.Run, err = s.idOf(ctx, h.UID)
	if result.Run != 0 || err != nil {
		return result, err
	}
	trials := run.Trials(ctx) // while the header has the id that finds them
	if err := s.renumber(ctx, h); err != nil {
		return nil, err
	}
	err = s.atomically(ctx, func(b batch) error {
		statements, err := insertRun(h)
		if err != nil {
			return err
		}
		if err := b.all(statements...); err != nil {
			return err
		}
		return (&Run{store: s, header: h}).copy(b, trials, result)
	})
	if err == nil {
		result.Run, result.Added = h.ID, true
		return result, nil
	}
	result.Run, _ = s.idOf(ctx, h.UID) // another process may have been quicker
	if result.Run == 0 {
		return nil, err
	}
	return result, nil
}

// idOf returns the id of the run with this UID, or 0.
func (s *Store) idOf(ctx context.Context, uid string) (id int64, err error) {
	_, err = s.row(ctx, stmt(`SELECT id FROM runs WHERE uid = $1`, uid), &id)
	return id, err
}

// renumber sees to it that no id of the other store is taken for one of this store's.
func (s *Store) renumber(ctx context.Context, h *eval.Header) (err error) {
	const foreign = " of another store"
	if IsRef(h.AnswersFrom) {
		h.AnswersFrom += foreign
	}
	if b := h.Baseline; b != nil && IsRef(b.Ref) {
		if id, err := s.idOf(ctx, b.UID); err != nil {
			return err
		} else if id != 0 {
			b.Run, b.Ref = id, strconv.FormatInt(id, 10)
		} else {
			b.Ref += foreign
		}
	}
	h.ID, err = s.nextID(ctx, "run")
	return err
}

func (r *Run) copy(b batch, trials iter.Seq2[*eval.Trial, error], result *Imported) error {
	again := hint.Sayf("export it again with %s", hint.Gavel("show", "RUN").With("format", "jsonl"))
	h := r.header
	for t, err := range trials {
		if err != nil {
			return err
		}
		key, err := r.keyOf(t)
		if err != nil || !slices.Contains(h.Plan[key.place].Trials, t.Number) || t.Outcome == "" {
			return problem.Errorf("trial %d of case %q is not a finished trial of its plan; %s", t.Number, t.CaseID, again)
		}
		record, brief, err := recordAndBrief(t)
		if err != nil {
			return err
		}
		if n, err := b.exec(key.stmt(insertBrief+` DO NOTHING`, brief)); err != nil {
			return err
		} else if n == 0 {
			return problem.Errorf("trial %d of case %q is in it twice; %s", t.Number, t.CaseID, again)
		}
		if err := b.all(append(r.fileUses(t), key.stmt(insertRecord, record))...); err != nil {
			return err
		}
		result.Trials++
		if t.Concealed {
			result.Concealed++
		}
	}
	planned := 0
	for i := range h.Plan {
		planned += len(h.Plan[i].Trials)
	}
	if h.End != nil && h.End.Stopped == "" && h.Quick == nil && result.Trials < planned {
		return problem.Errorf("was cut short: it holds %d of its %s; %s", result.Trials, text.Count(planned, "trial"), again)
	}
	ending, err := r.ending()
	if err != nil {
		return err
	}
	return b.all(ending)
}
