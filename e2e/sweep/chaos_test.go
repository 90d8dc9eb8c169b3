//go:build linux

package sweep

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
)

// interludes are the commands that may come between a kill and a resume, or beside a run.
var interludes = [][]string{
	{"runs"},
	{"show", "latest", "--json"},
	{"show", "1", faultyCase},
	{"gate", "1", "-o", "part.jsonl"},
	{"import", "part.jsonl"},
	{"diff", "1", "1"},
	{"lint"},
	{"prune", "--older-than=1d"},
	{"run", "--list"},
	{"run", "other.yaml"},
}

// otherSuite shares the store, and passes.
const otherSuite = "name: other\ncases: [{question: Hi., answer: Hello., must_mention: Hello}]\n"

// The seed fixes the suite, the flags, the commands and the request at which each kill comes.
func TestKillsAndOtherCommandsChangeNeitherDecisionNorBill(t *testing.T) {
	shared, seeds := newShared(t), uint64(12)
	if *whole {
		seeds = 100
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			f := pick(random, slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return f.spoil != nil }))
			g := pick(random, gradersOf(f))
			flags := slices.Concat(
				pick(random, [][]string{nil, {"--variants=all"}}),
				pick(random, [][]string{nil, {"--batch"}, {"--record=replies.jsonl"}, {"--no-cache"}}),
			)
			t.Log(f.name, "/", g.name, flags)
			unbroken, broken := newLargeShop(t, shared, f, g, flags), newLargeShop(t, shared, f, g, flags)
			want := unbroken.run(append(flags, "--json")...)
			kills := broken.runBrokenly(random, flags)

			got := broken.gavel("gate", "latest", "--suite=gavel.yaml", "--json")
			broken.decides(got)
			if figuresIn(got) != figuresIn(want) {
				t.Errorf("after %d kills:\n got %s\nwant %s", kills, figuresIn(got), figuresIn(want))
			}
			broken.checkBillAgainst(unbroken, kills)
		})
	}
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

func newLargeShop(t *testing.T, shared *shared, f fault, g grader, flags []string) *shop {
	s := newShop(t, shared, f, g)
	s.writeCases(mostCases)
	s.write("other.yaml", otherSuite)
	if slices.Contains(flags, "--variants=all") {
		s.writeVariants()
	}
	return s
}

// figuresIn returns what a run's or an experiment's report says of the outcomes, and of the app's calls.
func figuresIn(r result) string {
	const figures = "decision,total,usage.app.calls"
	return gjson.Get(r.output, "["+figures+",variants.faulty.["+figures+"],variants.healthy.["+figures+"]]").Raw
}

// runBrokenly makes a run, kills it up to three times, and returns how often it did.
func (s *shop) runBrokenly(random *rand.Rand, flags []string) (kills int) {
	for ; ; kills++ {
		// The request at which the kill comes is held back, so that the process cannot end first.
		var untilKill atomic.Int64
		if kills < 3 {
			untilKill.Store(1 + random.Int64N(mostCases/2))
		}
		var due atomic.Bool
		for _, h := range s.hosts() {
			h.intercept(func(r *http.Request, _ string) bool {
				if untilKill.Add(-1) == 0 {
					due.Store(true)
				}
				if due.Load() {
					<-r.Context().Done()
				}
				return r.Context().Err() == nil
			})
		}
		p := s.start("gavel", append([]string{"run", "--concurrency=1"}, flags...)...)
		s.gavel(pick(random, interludes)...)
		if !p.await(due.Load) {
			s.decides(p.result())
			return kills
		}
		p.kill()
		for range random.IntN(3) {
			s.gavel(pick(random, interludes)...)
		}
		if gate := s.gavel("gate", "latest", "--suite=gavel.yaml"); gate.code == eval.Passed.ExitCode() {
			s.Fatalf("a run that was killed passes:\n%s", gate.output)
		}
		flags = []string{"--resume"}
	}
}

// checkBillAgainst fails the test unless the same calls were paid for, and again only those that a kill cut off.
func (s *shop) checkBillAgainst(unbroken *shop, kills int) {
	// Each host has one call in flight, and the answer to one more may not be stored yet. A conversation starts again.
	inFlight := 2 * len(s.hosts()) * max(2, len(s.fault.turns))
	again := 0
	for i, h := range s.hosts() {
		got, want := h.bill(), unbroken.hosts()[i].bill()
		if len(got) != len(want) {
			s.Errorf("%s was paid for %d different calls, and in an unbroken run for %d", h.name, len(got), len(want))
		}
		for request, times := range got {
			if want[request] == 0 {
				s.Fatalf("an unbroken run does not pay for %s", request)
			}
			again += times - want[request]
		}
	}
	if s.Logf("%d kills had %d calls paid for again", kills, again); again > kills*inFlight {
		s.Fail()
	}
}
