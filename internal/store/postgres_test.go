package store

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/testkit/pgtest"
)

func TestNoMessageHoldsThePassword(t *testing.T) {
	url := database(t)
	t.Chdir(t.TempDir())
	with := func(old, text string) string { return strings.Replace(url, old, text, 1) }
	for address, want := range map[string]string{
		with("t3st", "t3st-wrong"):               "check the user and the password",
		with("?", "_missing?"):                   "create it",
		with("disable", "nonsense"):              "cannot be read",
		with(":pg-", ":12/pg-"):                  "%2F",
		with(":pg-", ":a@pg-"):                   "%40",
		with(":pg-", ":%zz-pg-"):                 "%25",
		with("postgres:", "mysql:"):              "not a PostgreSQL URL",
		with("postgres://", ""):                  "not a PostgreSQL URL",
		"127.0.0.1:1/gavel":                      "not a PostgreSQL URL",
		with("://", ":/"):                        "not a PostgreSQL URL",
		"user=gavel password=" + pgtest.Password: "not a PostgreSQL URL",
	} {
		_, err := Open(t.Context(), address)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v, want %q", address, err, want)
		}
	}
	same(t, "files made", len(must(os.ReadDir("."))), 0)
	if _, err := open(t, url).Find(t.Context(), "", "7"); strings.Contains(err.Error(), "s3cret") {
		t.Error(err)
	}
}

func TestReadsAndWritesOutlastARestart(t *testing.T) {
	s, ctx := open(t, database(t)), t.Context()
	run, restarted := must(s.CreateRun(ctx, header("shop", "u", 0, "a"))), make(chan struct{})
	var group sync.WaitGroup
	for _, step := range []func(){
		func() { check(run.Save(trial("a", "A", eval.Pass))) },
		func() { must(run.Finished(0, 1)) },
		func() { must(s.Pacer("e", 1e6).Reserve(ctx)) },
	} {
		group.Go(func() {
			for {
				select {
				case <-restarted:
					return
				case <-time.After(time.Millisecond):
					step()
				}
			}
		})
	}
	time.Sleep(50 * time.Millisecond)
	check(server.Restart(100 * time.Millisecond))
	close(restarted)
	group.Wait()
	same(t, "trials", len(must(collect(run.Trials(ctx)))), 1)
}

func TestTheFirstToFinishATrialCounts(t *testing.T) {
	url, ctx, ids := database(t), t.Context(), strings.Split("abcdefghijklmnopqrstuvwxyz", "")
	run := must(open(t, url).CreateRun(ctx, header("shop", "u", 0, ids...)))
	rivals := map[eval.Outcome]*Run{eval.Pass: run, eval.Fail: must(open(t, url).Find(ctx, "", "1"))}
	for _, id := range ids {
		var group sync.WaitGroup
		for outcome, rival := range rivals {
			group.Go(func() { check(rival.SaveFirst(trial(id, string(outcome), outcome))) })
		}
		group.Wait()
		check(run.SaveFirst(trial(id, "late", "")))
	}
	briefs := must(collect(run.Briefs(ctx)))
	for i, whole := range must(collect(run.Trials(ctx))) {
		same(
			t,
			fmt.Sprint("trial ", i),
			[]eval.Outcome{whole.Outcome, eval.Outcome(whole.Answer.Text)},
			[]eval.Outcome{briefs[i].Outcome, briefs[i].Outcome},
		)
	}
	same(t, "trials", len(briefs), len(ids))
	check(run.Reopen([]int{1}, []int{1}))
	same(t, "finished", len(must(collect(run.BriefsAt(ctx, []int{0, 1, 2})))), 2)
}

func TestAWorkersLaterAnswerReplacesItsEarlierOne(t *testing.T) {
	ctx := t.Context()
	run := must(open(t, database(t)).CreateRun(ctx, header("shop", "u", 0, "a")))
	for _, answer := range []string{"one turn", "two turns"} {
		check(run.SaveFirst(trial("a", answer, "")))
		same(t, "saved", must(run.Saved(ctx, "a", 1)).Answer.Text, answer)
	}
}

func TestAReopenedTrialKeepsItsGrades(t *testing.T) {
	ctx := t.Context()
	run := must(open(t, database(t)).CreateRun(ctx, header("shop", "u", 0, "a")))
	saved, before := answerAndGrade(run, "a", eval.Error), must(run.Revision(ctx))
	check(run.Reopen([]int{0}, []int{1}))
	same(t, "saved", must(run.Saved(ctx, "a", 1)), saved)
	check(run.SaveFirst(trial("a", "A", eval.Pass)))
	if must(run.Revision(ctx)) == before {
		t.Error("the revision is the same")
	}
}

func TestProcessesShareAPace(t *testing.T) {
	url := database(t)
	stores := []*Store{open(t, url), open(t, url)}
	for i := range 4 {
		same(
			t,
			"the wait",
			must(stores[i%2].Pacer("judge", 1).Reserve(t.Context())).Round(time.Minute),
			time.Duration(i)*time.Minute,
		)
	}
	same(t, "another endpoint's", must(stores[0].Pacer("app", 1).Reserve(t.Context())).Round(time.Minute), 0)
}
