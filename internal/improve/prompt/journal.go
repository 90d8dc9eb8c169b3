package prompt

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/store"
)

// The kinds of result in the store.
const (
	resultKind  = "improve"
	journalKind = "improve journal"
)

// A journal keeps what a search has paid for, until it ends. The search is deterministic, so one that is started again
// finds every reply here up to where it stopped. A search that has ended lends nothing to the next, since the app's
// answers must never be stale.
type journal struct {
	// Subject is the fingerprint of the app and the graders. It is "" once the search has ended.
	Subject string    `json:"subject"`
	Started time.Time `json:"started"`
	// Tests counts, by the fingerprint of its question, how often a case has been used as the test.
	Tests map[string]int `json:"tests"`

	isResumed bool
	suite     string
	store     *store.Store
	cache     judge.Cache
}

func openJournal(ctx context.Context, p *project.Project, h *eval.Header) (*journal, error) {
	db, err := p.Store(ctx)
	if err != nil {
		return nil, err
	}
	j := &journal{Tests: map[string]int{}, suite: h.Suite, store: db}
	if _, err := db.Result(ctx, j.suite, journalKind, j); err != nil {
		return nil, err
	}
	subject := eval.Fingerprint(h.SuiteFingerprint(), h.Target.Code, eval.CodeOf(h.AllJudges()...),
		fmt.Sprint(p.Suite.Addresses(true)), p.Calls.Record, p.Calls.Replay)
	if j.isResumed = j.Subject == subject; !j.isResumed {
		j.Subject, j.Started = subject, time.Now()
	}
	if j.cache, err = p.RepliesSince(ctx, j.Started); err != nil {
		return nil, err
	}
	return j, db.SaveResult(j.suite, journalKind, j)
}

func (j *journal) place(key string) string {
	return eval.Fingerprint(resultKind, j.Subject, fmt.Sprint(j.Started.UnixNano()), key)
}

// read fills in v from what was written under the key, and reports whether there was any.
func (j *journal) read(ctx context.Context, key string, v any) (bool, error) {
	if !j.isResumed {
		return false, nil
	}
	data, found, err := j.cache.Verdict(ctx, j.place(key))
	if !found || err != nil {
		return false, err
	}
	return true, json.Unmarshal(data, v)
}

func (j *journal) write(ctx context.Context, key string, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return j.cache.SaveVerdict(ctx, j.place(key), data)
}

// countTest notes that these cases are the test, and returns how often the most used of them has now been.
func (j *journal) countTest(items []*item) (uses int) {
	counted := map[string]bool{}
	for _, it := range items {
		if !counted[it.question] {
			counted[it.question] = true
			j.Tests[it.question]++
			uses = max(uses, j.Tests[it.question])
		}
	}
	return uses
}

// finish ends the search, and keeps its result for [Latest].
func (j *journal) finish(r *Result) error {
	if err := j.store.SaveResult(j.suite, resultKind, r); err != nil {
		return err
	}
	return j.end()
}

// end makes the next search start afresh.
func (j *journal) end() error {
	j.Subject = ""
	return j.store.SaveResult(j.suite, journalKind, j)
}

// Latest returns the result of the suite's latest search in this store, or nil.
func Latest(ctx context.Context, p *project.Project) (result *Result, err error) {
	db, err := p.StoreIfAny(ctx)
	if db != nil {
		_, err = db.Result(ctx, p.Suite.Name, resultKind, &result)
	}
	return result, err
}
