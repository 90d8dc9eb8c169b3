package store

import (
	"context"

	"github.com/segmentio/encoding/json"

	"github.com/gavel-eval/gavel/eval"
)

// A RunState is the part of a run that changes. It reads no trial, whatever the run's size.
type RunState struct {
	UID string
	// End is nil in a run that is going on or was killed. Trials counts the finished ones.
	End    *eval.End
	Trials int
}

// RunState returns the state of a run, or nil if there is none with this id.
func (s *Store) RunState(ctx context.Context, id int64) (*RunState, error) {
	var ending []byte
	p := new(RunState)
	found, err := s.row(ctx, stmt(`SELECT uid, ending FROM runs WHERE id = $1`, id), &p.UID, &ending)
	if !found {
		return nil, err
	}
	if ending != nil {
		err = s.fault(json.Unmarshal(ending, &p.End))
	}
	if p.End != nil && p.End.Stopped == "" { // a worker may still save a trial of a run that was stopped
		p.Trials = p.End.Trials
	} else if err == nil {
		_, err = s.row(ctx, stmt(`SELECT COUNT(*) FROM trials WHERE run_id = $1`, id), &p.Trials)
	}
	return p, err
}

// IDOf returns the id of the run with a UID, or 0.
func (s *Store) IDOf(ctx context.Context, uid string) (id int64, err error) {
	_, err = s.row(ctx, stmt(`SELECT id FROM runs WHERE uid = $1`, uid), &id)
	return id, err
}
