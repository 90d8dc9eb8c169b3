package store

import (
	"fmt"
	"sync"

	"github.com/segmentio/encoding/json"

	"github.com/gavel-eval/gavel/eval"
)

// Save stores a trial in place of any earlier state of it. One with no outcome yet keeps its
// answer for [Run.Saved], and counts as not run. A case or an answer must not be changed in place once it is saved.
func (r *Run) Save(t *eval.Trial) error {
	key, err := r.keyOf(t)
	if err != nil {
		return err
	}
	isFirst, hasAnswer := r.progress.lookUp(key, t)
	var statements []statement
	if t.Outcome != "" && hasAnswer {
		statements, err = key.addGrading(t)
	} else {
		statements, err = key.writeWhole(t)
	}
	if err != nil {
		return err
	}
	if !isFirst {
		if t.Outcome == "" {
			statements = append(statements, key.stmt(`DELETE FROM trials WHERE run_id = $1 AND place = $2 AND trial = $3`))
		}
		statements = append(statements, r.nextRevision())
	}
	err = r.store.write(statements...)
	r.progress.note(key, t, isFirst && err == nil)
	return err
}

// A trialKey is the primary key of a trial in its two tables.
type trialKey struct {
	run           int64
	place, number int
}

func (r *Run) keyOf(t *eval.Trial) (trialKey, error) {
	place, ok := r.header.Position(t.CaseID)
	if !ok {
		return trialKey{}, fmt.Errorf("case %q is not in the plan of run %d", t.CaseID, r.header.ID)
	}
	return trialKey{r.header.ID, place, t.Number}, nil
}

// stmt returns a statement whose first three arguments are the key.
func (k trialKey) stmt(query string, more ...any) statement {
	return stmt(query, append(append(make([]any, 0, 5), k.run, k.place, k.number), more...)...)
}

const (
	onSameTrial = ` ON CONFLICT (run_id, place, trial)`
	insertBrief = `INSERT INTO trials (run_id, place, trial, brief) VALUES ($1, $2, $3, $4)` + onSameTrial
	// replaceRecord ends an insert into transcripts.
	replaceRecord = onSameTrial + ` DO UPDATE SET record = excluded.record`
	insertRecord  = `INSERT INTO transcripts (run_id, place, trial, record) VALUES ($1, $2, $3, $4)` + replaceRecord
)

// writeWhole returns the statements that write a trial's record and, if it is finished, its brief.
func (k trialKey) writeWhole(t *eval.Trial) ([]statement, error) {
	record, brief, err := recordAndBrief(t)
	statements := append(make([]statement, 0, 2), k.stmt(insertRecord, record))
	if t.Outcome != "" {
		statements = append(statements, k.stmt(insertBrief+` DO UPDATE SET brief = excluded.brief, grading = NULL`, brief))
	}
	return statements, err
}

// addGrading returns the statement that finishes a trial whose case and answer are in the store.
func (k trialKey) addGrading(t *eval.Trial) ([]statement, error) {
	grading, err := encodeWithoutTexts(t)
	if err != nil {
		return nil, err
	}
	brief, err := encode(t.Brief())
	const insert = `INSERT INTO trials (run_id, place, trial, brief, grading) VALUES ($1, $2, $3, $4, $5)`
	return []statement{k.stmt(insert+onSameTrial+` DO NOTHING`, brief, grading)}, err
}

// encodeWithoutTexts returns a trial as JSON, without its case and its answer.
func encodeWithoutTexts(t *eval.Trial) (string, error) {
	rest := *t
	rest.Case, rest.Answer = nil, nil
	return encode(&rest)
}

// recordAndBrief returns a trial as JSON, whole and without its texts. Only a finished one has a brief.
func recordAndBrief(t *eval.Trial) (record, brief string, err error) {
	packed := *t
	packed.Answer = t.Answer.Packed()
	record, err = encode(&packed)
	if err == nil && t.Outcome != "" {
		brief, err = encode(t.Brief())
	}
	return record, brief, err
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// encode returns v as JSON. It allocates nothing but the result.
func encode(v any) (_ string, err error) {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer, err = json.Append((*buffer)[:0], v, json.SortMapKeys)
	return string(*buffer), err
}

// A progress is what has been saved of a run that this process created, and that nobody else saves trials of while it
// does. It lets a first attempt write its answer once, and replace nothing. Any other run has a nil one.
type progress struct {
	mu sync.Mutex
	// finished has, for each case, a bit for each trial that may have been finished. Trials that are 32 apart
	// share a bit, which only makes saving the later one slower.
	finished []uint32
	// answered has what was saved of the trials that wait for their grades.
	answered map[trialKey]savedAnswer
}

type savedAnswer struct {
	of     *eval.Case
	answer *eval.Answer
}

func newProgress(h *eval.Header) *progress {
	return &progress{finished: make([]uint32, len(h.Plan)), answered: map[trialKey]savedAnswer{}}
}

func (k trialKey) bit() uint32 { return 1 << (uint(k.number) % 32) }

// lookUp reports whether the trial has surely never been finished and, if so, whether the store has its answer.
func (p *progress) lookUp(key trialKey, t *eval.Trial) (isFirst, hasAnswer bool) {
	if p == nil {
		return false, false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	isFirst = p.finished[key.place]&key.bit() == 0
	return isFirst, isFirst && t.Answer != nil && p.answered[key] == savedAnswer{t.Case, t.Answer}
}

// note records an attempt to save a trial. isSavedFirst says that it succeeded, and came before any outcome.
func (p *progress) note(key trialKey, t *eval.Trial, isSavedFirst bool) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if t.Outcome == "" && isSavedFirst {
		p.answered[key] = savedAnswer{t.Case, t.Answer}
		return
	}
	delete(p.answered, key)
	p.finished[key.place] |= key.bit()
}
