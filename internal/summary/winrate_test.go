package summary

import (
	"math/rand/v2"
	"testing"

	"github.com/gavel-eval/gavel/eval"
)

func pair(results ...eval.PairResult) (prefs []eval.Preference) {
	for _, r := range results {
		prefs = append(prefs, eval.Preference{Result: r, Orders: make([]eval.Grade, 2)})
	}
	return prefs
}

func TestResultOverCriteria(t *testing.T) {
	for want, pairs := range map[eval.PairResult][][]eval.Preference{
		eval.Win:          {pair(eval.Win, eval.Tie), pair(eval.Win, eval.Inconsistent), pair(eval.Win, eval.Win, eval.PairError)},
		eval.Loss:         {pair(eval.Win, eval.Loss, eval.Loss)},
		eval.Tie:          {pair(eval.Win, eval.Loss)},
		eval.Inconsistent: {pair(eval.Tie, eval.Inconsistent)},
		eval.PairError:    {pair(), pair(eval.Win, eval.PairError), pair("nonsense")},
		eval.PairUnknown:  {pair(eval.Loss, eval.PairUnknown)},
	} {
		for _, prefs := range pairs {
			if got := PairResultOf(prefs); got != want {
				t.Errorf("%+v is %s, want %s", prefs, got, want)
			}
		}
	}
}

func TestTrialsAreNotCases(t *testing.T) {
	var tally PairTally
	lost := pair(eval.Loss)
	tally.Add(lost, lost, lost, lost, lost, lost, lost, lost, lost)
	tally.Add(pair(eval.Win))
	tally.Finish()
	if _, possibly := tally.Worse(); possibly || *tally.WinRate != 0.5 {
		t.Errorf("one case lost nine times and one won once: worse is %v, the win rate %v", possibly, *tally.WinRate)
	}
}

// simulate draws cases whose trials mostly share one result, as an app's answers do.
func simulate(rng *rand.Rand, cases, trials int, win, loss float64) *PairTally {
	results := [][]eval.Preference{pair(eval.Win), pair(eval.Loss), pair(eval.Tie)}
	draw := func() []eval.Preference {
		switch x := rng.Float64(); {
		case x < win:
			return results[0]
		case x < win+loss:
			return results[1]
		}
		return results[2]
	}
	tally, pairs := new(PairTally), make([][]eval.Preference, trials)
	for range cases {
		usual := draw()
		for i := range pairs {
			pairs[i] = usual
			if rng.Float64() < 0.3 {
				pairs[i] = draw()
			}
		}
		tally.Add(pairs...)
	}
	tally.Finish()
	return tally
}

func TestIntervalsCoverAndFalseAlarmsAreRare(t *testing.T) {
	const repeats = 1000
	rng := rand.New(rand.NewPCG(1, 2))
	for _, trials := range []int{1, 5} {
		for _, cases := range []int{20, 100} {
			covered, alarms := 0, 0
			for i := range repeats {
				win, loss := 0.6*rng.Float64(), 0.4*rng.Float64()
				if in, truth := simulate(rng, cases, trials, win, loss).Interval, (1+win-loss)/2; in[0] <= truth && truth <= in[1] {
					covered++
				}
				even := 0.1 * float64(1+i%5)
				if worse, _ := simulate(rng, cases, trials, even, even).Worse(); worse {
					alarms++
				}
			}
			t.Logf("%d cases, %d trials: %d covered, %d false alarms", cases, trials, covered, alarms)
			if covered < repeats*93/100 || alarms > repeats*5/100 {
				t.Errorf(
					"%d cases, %d trials: of %d, %d intervals cover and %d alarms are false",
					cases,
					trials,
					repeats,
					covered,
					alarms,
				)
			}
		}
	}
}
