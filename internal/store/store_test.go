package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/eval"
)

func TestManyStartOnANewStore(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		var group sync.WaitGroup
		for i := range 6 {
			group.Go(func() {
				run := must(open(t, location).CreateRun(t.Context(), header("shop", fmt.Sprint("u", i), 0, "a")))
				check(run.Save(trial("a", "yes", eval.Pass)))
			})
		}
		group.Wait()
		s := open(t, location)
		same(t, "runs and trials", []int{count(t, s, "runs"), count(t, s, "trials")}, []int{6, 6})
	})
}

func TestANewerStoreIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		check(open(t, location).write(stmt(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)`)))
		if _, err := Open(t.Context(), location); err == nil || !strings.Contains(err.Error(), "newer Gavel") {
			t.Errorf("got %v", err)
		}
	})
}

func TestRunsOfSuitesDoNotMix(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s, ctx := open(t, location), t.Context()
		for i, suite := range []string{"shop", "shop", "bank"} {
			must(s.CreateRun(ctx, header(suite, fmt.Sprint("u", i+1), 3-i, "a")))
		}
		for _, c := range [][3]string{{"shop", "latest", "u2"}, {"shop", "latest~1", "u1"}, {"bank", "3", "u3"}, {"bank", "u1", "u1"}, {"", "2", "u2"}, {"", "u1", "u1"}} {
			same(t, c[0]+" "+c[1], must(s.Find(ctx, c[0], c[1])).Header().UID, c[2])
		}
		for _, ref := range []string{"latest~1", "2", "4000000000", "latest~4000000000", "nul\x00\xff"} {
			if _, err := s.Find(ctx, "bank", ref); !errors.Is(err, ErrNoRun) {
				t.Errorf("%q: got %v", ref, err)
			}
		}
		for _, suite := range []string{"shop", "bank"} {
			check(s.Traffic(suite).SaveGrading("g", new(eval.Header)))
		}
		_, noRun := s.Find(ctx, "", "latest")
		_, noTraffic := s.FindTraffic(ctx, "", "traffic")
		for _, err := range []error{noRun, noTraffic} {
			if !strings.Contains(fmt.Sprint(err), "name one with --suite") {
				t.Errorf("with no suite: got %v", err)
			}
		}
		var result string
		check(s.SaveResult("shop", "probe", "old"))
		check(s.SaveResult("shop", "probe", "new"))
		same(
			t,
			"results",
			[]any{must(s.Result(ctx, "bank", "probe", &result)), must(s.Result(ctx, "shop", "probe", &result))},
			[]any{false, true},
		)
		same(t, "result", result, "new")
	})
}

func TestTheSuitesOfOneFolderSeeEachOthersRuns(t *testing.T) {
	s := open(t, Beside(t.TempDir()))
	must(s.CreateRun(t.Context(), header("old-name", "u1", 2)))
	must(s.CreateRun(t.Context(), header("new-name", "u2", 1)))
	same(
		t,
		"ids",
		[]int64{must(s.Resolve(t.Context(), "new-name", "1")), must(s.Resolve(t.Context(), "", "latest"))},
		[]int64{1, 2},
	)
}

func TestATrialCountsOnceItIsFinished(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s, ctx := open(t, location), t.Context()
		run := must(s.CreateRun(ctx, header("shop", "u", 0, "b", "a", "c")))
		a, b, c := trial("a", "A", eval.Pass), trial("b", "B", eval.Fail), trial("c", "C", "")
		for _, saved := range []*eval.Trial{trial("a", "A", eval.Error), trial("c", "C", eval.Error), a, b, c} {
			check(run.Save(saved))
		}
		same(t, "trials", must(collect(run.Trials(ctx))), []*eval.Trial{b, a})
		same(t, "briefs", must(collect(run.Briefs(ctx))), []*eval.Trial{b.Brief(), a.Brief()})
		same(t, "saved", must(run.Saved(ctx, "c", 1)), c)
		same(t, "state", must(s.RunState(ctx, 1)), &RunState{UID: "u", Trials: 2})
		end := &eval.End{Decision: eval.Failed, Trials: 3}
		check(run.SetEnd(end))
		same(t, "end", must(s.Find(ctx, "", "1")).Header().End, end)
	})
}

func TestVerdictsAreKept(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s, ctx := open(t, location), t.Context()
		check(s.Cache(time.Time{}).SaveVerdict(ctx, "k", []byte(`"old"`)))
		check(s.Cache(time.Time{}).SaveVerdict(ctx, "k", []byte(`"new\\x"`)))
		value, _, err := s.Cache(time.Time{}).Verdict(ctx, "k")
		same(t, "verdict", must(string(value), err), `"new\\x"`)
		_, found, err := s.Cache(daysAgo(-1)).Verdict(ctx, "k")
		same(t, "found though too old", must(found, err), false)
	})
}

func TestAVerdictThatNobodyWaitedForIsFound(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s, ctx := must(Open(t.Context(), location)), t.Context()
		cache := s.Cache(time.Time{}).OfTrials()
		var group sync.WaitGroup
		for i := range 40 {
			group.Go(func() {
				key := fmt.Sprint(`"key" `, i)
				_, found, err := cache.Verdict(ctx, key)
				same(t, "found before it was saved", must(found, err), false)
				check(cache.SaveVerdict(ctx, key, []byte(key)))
				value, _, err := cache.Verdict(ctx, key)
				same(t, "verdict", must(string(value), err), key)
			})
		}
		group.Wait()
		check(errors.Join(cache.SaveVerdict(ctx, "last", []byte("v")), s.Close()))
		same(t, "verdicts", count(t, open(t, location), "verdicts"), 41)
		if _, _, err := cache.Verdict(ctx, "last"); err == nil {
			t.Error("a closed store gave a verdict")
		}
	})
}

// Each text is used as a name, an id and an answer.
func TestAnyTextIsStored(t *testing.T) {
	var long string // random, since PostgreSQL compresses what it indexes
	for range 400 {
		long += "é" + rand.Text()
	}
	onBoth(t, func(t *testing.T, location string) {
		s, ctx := open(t, location), t.Context()
		for i, text := range []string{"nul \x00 in it", "bad \xff\xfe bytes", `'); DROP TABLE runs; -- \u0000 $1`, long} {
			suite, want := text[:min(len(text), 40)], string([]rune(text)) // as JSON has it
			run := must(s.CreateRun(ctx, header(suite, fmt.Sprint("u", i), 0, text)))
			saved := trial(text, text, eval.Pass)
			saved.Case.Checks = []byte(`["` + "\xff" + `"]`)
			check(run.Save(saved))
			same(t, "answer", must(must(s.Find(ctx, suite, "latest")).Case(ctx, want))[0].Answer.Text, want)

			c := must(s.CreateComparison(ctx, comparison(suite, 0, text)))
			check(c.Save((&eval.Pair{CaseID: text, Number: 1}).Trial()))
			same(t, "pairs", len(must(must(s.Comparison(ctx, int64(i+1))).Case(ctx, want))), 1)

			traffic, in := s.Traffic(suite), intake(sample(text, text, 0), sample(text, text, 0))
			in.Spans = []Span{{Trace: text, ID: text, Step: []byte(`{}`)}}
			check(traffic.Add(ctx, in))
			check(traffic.SaveGrading("g", header(suite, eval.Traffic, 0)))
			for _, id := range must(traffic.Due(ctx, time.Now(), 9)) {
				check(traffic.Save(must(traffic.Ungraded(id)), false, Counts{{Name: "note", Reason: text}: 1}))
			}
			waiting, day, err := traffic.Waiting(ctx)
			same(t, "waiting", []any{waiting, day, err}, []any{0, "", nil})
			same(t, "traffic", must(must(traffic.Latest(ctx, 1)).Case(ctx, want))[0].Answer.Text, want)
		}
		same(t, "samples", count(t, s, "traffic"), 4)
	})
}

func comparison(suite string, age int, ids ...string) *eval.Header {
	h := header(suite, "", age, ids...)
	h.Comparing, h.Sides = new(eval.Comparing), &eval.Sides{Old: eval.Side{UID: "old"}, New: eval.Side{UID: "new"}}
	return h
}

func TestOnlyAWholeComparisonReplacesAnEarlierOne(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s, ctx := open(t, location), t.Context()
		for i, step := range []struct {
			end   *eval.End
			shown int64
		}{
			{&eval.End{Stopped: "interrupted"}, 1},
			{&eval.End{Outage: true}, 2},
			{&eval.End{}, 3},
			{&eval.End{Outage: true}, 3},
			{nil, 3},
			{&eval.End{}, 6},
		} {
			check(must(s.CreateComparison(ctx, comparison("shop", 0, "a"))).SetEnd(step.end))
			listed := must(s.Comparisons(ctx, "new"))
			same(t, fmt.Sprint("after comparison ", i+1), []int64{int64(len(listed)), listed[0].ID}, []int64{1, step.shown})
		}
	})
}

func TestAComparisonTakesNoRunsName(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s, ctx := open(t, location), t.Context()
		must(s.CreateRun(ctx, header("shop", "first", 1, "a")))
		must(s.CreateComparison(ctx, comparison("shop", 0, "a")))
		same(t, "latest", must(s.Find(ctx, "shop", "latest")).Header().UID, "first")
		same(t, "listed", len(must(s.Runs(ctx, "", 9, 0))), 1)
		same(t, "the next id", must(s.CreateRun(ctx, header("shop", "second", 0))).Header().ID, 2)
	})
}

func TestABatchResultIsKeptUntilItIsSpent(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s, ctx, now := open(t, location), t.Context(), time.Now()
		first, waiting := s.Journal("shop"), s.Journal("shop")
		has := func(j *Journal, item string) string {
			result, _, err := j.Result("e", item)
			check(err)
			return result
		}
		check(first.SaveBatch("e", "pending", now, "{}"))
		check(first.SaveResults("e", now, map[string]string{"mine": "1", "used": "2", "unused": "3"}))
		check(first.SaveResults("e", daysAgo(30), map[string]string{"expired": "4"}))
		check(waiting.SaveResults("e", now, map[string]string{"mine": "gone from the provider"}))
		check(errors.Join(first.Use("e", "mine"), first.Use("e", "used")))
		time.Sleep(2 * time.Millisecond)
		check(first.Spend("e", []string{"mine"}))
		later := s.Journal("shop")
		same(
			t,
			"with a batch left",
			[]string{has(waiting, "mine"), has(later, "mine"), has(later, "used")},
			[]string{"1", "", "2"},
		)
		check(errors.Join(later.RemoveBatch("e", "pending"), later.Spend("e", nil)))
		same(t, "with none", must(s.Journal("shop").Keys(ctx, "e")), []string{"unused"})
	})
}

func TestTrafficIsTakenAndGradedOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		ctx, traffic := t.Context(), open(t, location).Traffic("shop")
		var group sync.WaitGroup
		for _, order := range []string{"abc", "cba", "bca"} {
			other := open(t, location).Traffic("shop")
			group.Go(func() {
				check(other.Add(ctx, intake(sample(order[:1], "x", 1), sample(order[1:2], "x", 1), sample(order[2:], "x", 1))))
			})
		}
		group.Wait()
		check(traffic.Add(ctx, intake(sample("a", "another answer", 0))))
		check(traffic.SaveGrading("g", header("shop", eval.Traffic, 0)))
		due := must(traffic.Due(ctx, time.Now(), 9))
		same(t, "due, the newest first", []any{len(due), due[0][:2]}, []any{4, "a~"})
		for _, id := range due {
			first, second := must(traffic.Ungraded(id)), must(traffic.Ungraded(id))
			first.Trial.Outcome, second.Trial.Outcome = eval.Pass, eval.Fail
			check(traffic.Save(first, false, Counts{stageGraded: 1}))
			check(traffic.Save(second, true, Counts{stageGraded: 1}))
			same(t, "to grade", must(traffic.Ungraded(id)), nil)
		}
		same(t, "counts", must(traffic.Counts(ctx, "")), Counts{stageNew: 4, stageGraded: 4})
		same(t, "another suite's counts", must(traffic.store.Traffic("bank").Counts(ctx, "")), Counts{})
		briefs := must(collect(must(traffic.store.FindTraffic(ctx, "", "traffic")).Briefs(ctx)))
		same(t, "graded", []any{len(briefs), briefs[0].Outcome}, []any{4, eval.Pass})
	})
}

func TestSpansWaitForTheirTrace(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		ctx, traffic, in := t.Context(), open(t, location).Traffic("shop"), intake()
		in.Spans = []Span{
			{"ended", "2", true, []byte("2")},
			{"ended", "1", false, []byte("1")},
			{"ended", "1", false, []byte("1")},
			{"open", "1", false, []byte("3")},
		}
		check(traffic.Add(ctx, in))
		in.Spans, in.Assembled = nil, must(traffic.Traces(ctx, daysAgo(-1), daysAgo(1), 9))
		same(t, "ended", []any{len(in.Assembled), in.Assembled[0].Steps}, []any{1, [][]byte{[]byte("1"), []byte("2")}})
		check(traffic.Add(ctx, in))
		left := must(traffic.Traces(ctx, daysAgo(-1), daysAgo(-1), 9))
		same(t, "abandoned", []any{len(left), left[0].ID}, []any{1, "open"})
	})
}

func TestALockHasOneHolder(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		a, b := open(t, location), open(t, location)
		unlock := must(a.Traffic("shop").Lock(t.Context()))
		must(b.Traffic("bank").Lock(t.Context()))()
		brief, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		if _, err := b.Traffic("shop").Lock(brief); err == nil {
			t.Fatal("two hold the lock")
		}
		unlock()
		must(b.Traffic("shop").Lock(t.Context()))()
	})
}

func TestPruneLeavesNothingOldInAnyTable(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s, ctx := open(t, location), t.Context()
		for _, suite := range []string{"shop", "bank"} {
			traffic := s.Traffic(suite)
			for _, age := range []int{40, 35, 0} {
				run := must(s.CreateRun(ctx, header(suite, fmt.Sprint(suite, age), age, "a")))
				c := must(s.CreateComparison(ctx, comparison(suite, age, "a")))
				in := intake(sample(fmt.Sprint(age), "x", age))
				in.Spans = []Span{{Trace: "t", ID: "s", Step: []byte("{}")}}
				check(
					errors.Join(
						run.Save(trial("a", "x", eval.Pass)),
						run.Save(trial("a", "x", eval.Fail)),
						run.SaveSummary(SummaryKey{}, parts("p")),
						run.Warn("w"),
						c.Save((&eval.Pair{CaseID: "a", Number: 1}).Trial()),
						traffic.Add(ctx, in),
					),
				)
			}
			check(errors.Join(traffic.SaveGrading("g", header(suite, eval.Traffic, 0)), s.SaveResult(suite, "probe", 1)))
		}
		rows := func() (n []int) {
			for table := range strings.FieldsSeq("runs plans trials transcripts warnings traffic stages spans gradings results") {
				n = append(n, count(t, s, table))
			}
			return n
		}
		summaries := func() []int { return []int{count(t, s, "summaries"), count(t, s, "revisions")} }
		same(t, "summaries", summaries(), []int{6, 6})
		same(t, "dry run", must(s.Prune(ctx, Pruning{Before: daysAgo(30), DryRun: true})), Pruned{4, 4, 4})
		same(t, "pruned", must(s.Prune(ctx, Pruning{Suite: "shop", Before: daysAgo(30), Keep: 2})), Pruned{1, 2, 2})
		same(t, "rows", rows(), []int{9, 9, 9, 9, 5, 4, 2, 2, 2, 2})
		must(s.Prune(ctx, Pruning{Before: daysAgo(-3)}))
		same(t, "rows", rows(), make([]int, 10))
		same(t, "summaries", summaries(), []int{0, 0})
		same(t, "the next id", must(s.CreateRun(ctx, header("shop", "u", 0))).Header().ID, 7)
	})
}

func TestPruneSparesARunThatIsGoingOn(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s, ctx := open(t, location), t.Context()
		must(s.CreateRun(ctx, header("shop", "killed", 2)))
		must(s.CreateRun(ctx, header("shop", "going", 0)))
		check(must(s.CreateRun(ctx, header("shop", "resumed", 0))).SetEnd(nil))
		check(must(s.CreateRun(ctx, header("shop", "ended", 0))).SetEnd(new(eval.End)))
		must(s.Prune(ctx, Pruning{Before: time.Now().Add(time.Second)}))
		var left []string
		for _, h := range must(s.Runs(ctx, "shop", 9, 0)) {
			left = append(left, h.UID)
		}
		same(t, "runs left", left, []string{"resumed", "going"})
	})
}

func TestImport(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		from, to, ctx := open(t, t.TempDir()+"/from.db"), open(t, location), t.Context()
		must(to.CreateRun(ctx, header("bank", "other", 0)))
		first, second := header("shop", "first", 2, "a"), header("shop", "second", 1, "a", "b")
		second.Baseline, second.AnswersFrom = &eval.Baseline{Run: 1, UID: "first", Ref: "1"}, "1"
		for _, h := range []*eval.Header{first, second} {
			run := must(from.CreateRun(ctx, h))
			check(errors.Join(run.Save(trial("a", "A", eval.Pass)), run.SetEnd(&eval.End{Decision: eval.Passed})))
		}
		find := func(uid string) *Run { return must(from.Find(ctx, "", uid)) }
		same(
			t,
			"first",
			must(to.Import(ctx, find("first"))),
			&Imported{Run: 2, UID: "first", Suite: "shop", Added: true, Trials: 1},
		)
		same(t, "again", must(to.Import(ctx, find("first"))), &Imported{Run: 2, UID: "first", Suite: "shop"})
		if _, err := to.Import(ctx, find("second")); err == nil || !strings.Contains(err.Error(), "1 of its 2 trials") {
			t.Errorf("got %v", err)
		}
		same(t, "rows", []int{count(t, to, "runs"), count(t, to, "transcripts")}, []int{2, 1})

		check(find("second").Save(trial("b", "B", eval.Fail)))
		must(to.Import(ctx, find("second")))
		copied := must(to.Find(ctx, "shop", "latest"))
		same(t, "trials", must(collect(copied.Trials(ctx))), must(collect(find("second").Trials(ctx))))
		h := copied.Header()
		same(t, "header", []any{h.Baseline.Ref, h.AnswersFrom, h.End.Decision}, []any{"2", "1 of another store", eval.Passed})
	})
}
