package store

import (
	"errors"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/testkit/pgtest"
)

var (
	server      *pgtest.Server
	startServer = sync.OnceValue(func() (err error) {
		server, err = pgtest.Start()
		return err
	})
)

func TestMain(m *testing.M) {
	m.Run()
	if server != nil {
		check(server.Close())
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s differs (-want +got):\n%s", what, diff)
	}
}

func database(t *testing.T) string {
	if err := startServer(); errors.Is(err, pgtest.ErrAbsent) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	return must(server.Database())
}

// onBoth runs a test with the location of a new store of each kind.
func onBoth(t *testing.T, test func(t *testing.T, location string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "gavel.db")) })
	t.Run("postgres", func(t *testing.T) { test(t, database(t)) })
}

func open(t *testing.T, location string) *Store {
	s := must(Open(t.Context(), location))
	t.Cleanup(func() { check(s.Close()) })
	return s
}

func daysAgo(n int) time.Time { return time.Now().UTC().AddDate(0, 0, -n).Truncate(time.Millisecond) }

func header(suite, uid string, age int, ids ...string) *eval.Header {
	h := &eval.Header{Format: eval.Format, UID: uid, Suite: suite, Started: daysAgo(age)}
	for _, id := range ids {
		h.Plan = append(h.Plan, eval.Planned{ID: id, Trials: []int{1}})
	}
	return h
}

func trial(id, answer string, outcome eval.Outcome) *eval.Trial {
	return &eval.Trial{
		CaseID:  id,
		Number:  1,
		Outcome: outcome,
		Case:    &eval.Case{ID: id},
		Answer:  &eval.Answer{Text: answer},
	}
}

func sample(id, answer string, age int) *Sample {
	return &Sample{
		Trial: trial(id, answer, ""), Content: eval.Fingerprint(id, answer),
		Entry: eval.TrafficEntry{Planned: eval.Planned{ID: id}, Time: daysAgo(age), Grading: "g"},
	}
}

var stageNew, stageGraded = Stage{Name: "new"}, Stage{Name: "graded"}

func intake(samples ...*Sample) Intake {
	return Intake{Samples: samples, Counts: func(fresh []*Sample) Counts { return Counts{stageNew: float64(len(fresh))} }}
}

func count(t *testing.T, s *Store, table string) (n int) {
	must(s.row(t.Context(), stmt(`SELECT COUNT(*) FROM `+table), &n))
	return n
}
