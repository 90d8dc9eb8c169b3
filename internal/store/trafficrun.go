package store

import (
	"cmp"
	"context"
	"database/sql"
	"iter"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
)

// trafficDays is how many days the run "traffic" covers, up to the last that has a graded answer.
const trafficDays = 35

// IsTraffic reports whether ref names traffic: "traffic", "traffic:DAY" or "traffic:DAY..DAY".
func IsTraffic(ref string) bool {
	return ref == eval.Traffic || strings.HasPrefix(ref, eval.Traffic+":")
}

// A TrafficRun is the graded traffic of some days as a run with no rules. It implements [eval.Run].
type TrafficRun struct {
	*Traffic
	// From and To are its first and last day.
	From, To string
	// Entries is parallel to the header's plan.
	Entries []eval.TrafficEntry
	// Gradings holds the header of each [eval.TrafficEntry.Grading]. The run's own starts from the newest.
	Gradings map[string]*eval.Header
	header   *eval.Header
}

// FindTraffic returns the traffic that ref names. The suite "" is the one that was monitored last.
func (s *Store) FindTraffic(ctx context.Context, suite, ref string) (*TrafficRun, error) {
	if err := s.needSuite(ctx, suite, "gradings", ref); err != nil {
		return nil, err
	} else if suite == "" {
		if _, err := s.row(ctx, stmt(`SELECT suite FROM gradings ORDER BY used DESC LIMIT 1`), &suite); err != nil {
			return nil, err
		}
	}
	t := s.Traffic(suite)
	days, named := strings.CutPrefix(ref, eval.Traffic+":")
	if !named {
		return t.Latest(ctx, trafficDays)
	}
	from, to, _ := strings.Cut(days, "..")
	to = cmp.Or(to, from)
	for _, day := range []string{from, to} {
		if _, err := time.Parse(time.DateOnly, day); err != nil {
			return nil, problem.Errorf(
				"%q names no day; write traffic, traffic:2026-03-01 or traffic:2026-03-01..2026-03-07",
				ref,
			)
		}
	}
	return t.between(ctx, from, to)
}

// Latest returns some days of traffic, up to the last that has a graded answer.
func (t *Traffic) Latest(ctx context.Context, days int) (*TrafficRun, error) {
	var to sql.NullString
	_, err := t.store.row(ctx, stmt(`SELECT MAX(day) FROM traffic WHERE suite = $1 AND brief IS NOT NULL`, t.suite), &to)
	if err != nil {
		return nil, err
	}
	last, _ := time.Parse(time.DateOnly, to.String) // with no traffic, any day is as empty
	return t.between(ctx, last.AddDate(0, 0, 1-days).Format(time.DateOnly), to.String)
}

const inDays = ` WHERE suite = $1 AND brief IS NOT NULL AND day >= $2 AND day <= $3 ORDER BY day DESC, id`

func (t *Traffic) between(ctx context.Context, from, to string) (_ *TrafficRun, err error) {
	r := &TrafficRun{Traffic: t, From: from, To: to, Gradings: map[string]*eval.Header{}}
	r.Entries, err = collect(
		query(ctx, t.store, decode[eval.TrafficEntry], `SELECT sighting FROM traffic`+inDays, t.suite, from, to),
	)
	if err != nil {
		return nil, err
	}
	if len(r.Entries) == 0 {
		return nil, problem.Errorf(
			"%w: %s holds no graded traffic for these days; %s grades a log",
			ErrNoRun,
			t.store.name,
			hint.Gavel("monitor", "FILE"),
		)
	}
	used := map[string]bool{}
	for i := range r.Entries {
		used[r.Entries[i].Grading] = true
	}
	_, err = collect(query(ctx, t.store, func(rows *sql.Rows) (fingerprint string, err error) {
		var header []byte
		if err := rows.Scan(&fingerprint, &header); err != nil || !used[fingerprint] {
			return "", err
		}
		return fingerprint, r.addGrading(fingerprint, header)
	}, `SELECT fingerprint, header FROM gradings WHERE suite = $1 ORDER BY used DESC`, t.suite))
	if err != nil {
		return nil, err
	}
	if r.header == nil {
		return nil, problem.Errorf("the traffic in %s does not say what graded it; the store is damaged", t.store.name)
	}
	r.header.Started, r.header.End = r.Entries[len(r.Entries)-1].Time, new(eval.End)
	r.header.Plan = make([]eval.Planned, len(r.Entries))
	for i := range r.Entries {
		r.header.Plan[i] = r.Entries[i].Planned
	}
	return r, nil
}

func (r *TrafficRun) addGrading(fingerprint string, header []byte) error {
	h := new(eval.Header)
	if err := json.Unmarshal(header, h); err != nil {
		return err
	}
	r.Gradings[fingerprint] = h
	if r.header == nil {
		r.header = new(eval.Header)
		return json.Unmarshal(header, r.header)
	}
	for _, g := range h.Graders {
		if r.header.Grader(g.Name) == nil {
			r.header.Graders = append(r.header.Graders, g)
		}
	}
	return nil
}

func decode[T any](rows *sql.Rows) (value T, err error) {
	var text sql.RawBytes
	if err = rows.Scan(&text); err == nil {
		err = json.Unmarshal(text, &value)
	}
	return value, err
}

// Header returns the run's header.
func (r *TrafficRun) Header() *eval.Header { return r.header }

// Briefs yields the trials without their texts, unless those are needed to complete a digest.
func (r *TrafficRun) Briefs(ctx context.Context) iter.Seq2[*eval.Trial, error] {
	const brief = `SELECT CASE WHEN brief` + hasTextDigest + ` THEN record ELSE brief END, NULL FROM traffic`
	return r.read(ctx, brief+inDays, r.From, r.To)
}

// Trials yields the trials.
func (r *TrafficRun) Trials(ctx context.Context) iter.Seq2[*eval.Trial, error] {
	return r.read(ctx, `SELECT record, texts`+withTexts+inDays, r.From, r.To)
}

// Case returns the one trial with this id.
func (r *TrafficRun) Case(ctx context.Context, id string) ([]*eval.Trial, error) {
	return collect(r.read(ctx, `SELECT record, texts`+withTexts+` WHERE suite = $1 AND id = $2`, key(id)))
}

// read leaves out what was graded after the run was opened.
func (r *TrafficRun) read(ctx context.Context, text string, args ...any) iter.Seq2[*eval.Trial, error] {
	return func(yield func(*eval.Trial, error) bool) {
		for t, err := range query(ctx, r.store, scanSample, text, append([]any{r.suite}, args...)...) {
			if err == nil {
				if _, planned := r.header.Position(t.CaseID); !planned {
					continue
				}
			}
			if !yield(t, err) {
				return
			}
		}
	}
}

func scanSample(rows *sql.Rows) (*eval.Trial, error) {
	var record, texts sql.RawBytes
	if err := rows.Scan(&record, &texts); err != nil {
		return nil, err
	}
	t, err := joinTrial(record, texts)
	err = cmp.Or(err, t.Answer.Unpack())
	t.CompleteDigests()
	return t, err
}
