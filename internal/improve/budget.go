package improve

import (
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/problem"
)

const (
	// mostLabels bounds the labels of one alignment, and mostRaced those of each half on which candidates race.
	mostLabels = 1000
	mostRaced  = 100
	// plentyOfLabels are enough for an alignment. A low --max-calls uses no more.
	plentyOfLabels = 100
	// callsPerLabel is about what an alignment takes by default.
	callsPerLabel = 7
	// searchPerLabel is the verdicts that the search of one half may ask for, for each label that it races on.
	searchPerLabel = 4
	// leastField is how many candidates race in the first round by default.
	leastField = 3
	// mostWordings are graded on every label: the one in force, the plain rubric, and the winner of each half.
	mostWordings = 4
)

// labelsWithin returns how many labels each criterion may use, with so many calls for all. 0 is no bound.
func labelsWithin(maxCalls, criteria int) int {
	if maxCalls == 0 {
		return mostLabels
	}
	return min(max(maxCalls/criteria/callsPerLabel, plentyOfLabels), mostLabels)
}

// mostCallsOn returns the most calls that one verdict on an answer takes, in any wording.
func (f *fit) mostCallsOn(l *labelled) int { return len(f.judges) * l.callsPerJudge }

// callsOnAll returns the most calls that it takes to grade every label once.
func (f *fit) callsOnAll() (calls int) {
	for _, l := range f.labels {
		calls += f.mostCallsOn(l)
	}
	return calls
}

// cheapStages returns the judges of a cascade that come before the last.
func (f *fit) cheapStages() []judge.Config {
	if len(f.judges) == 0 || f.judges[0].Cascade == nil {
		return nil
	}
	return f.judges[0].Cascade[:len(f.judges[0].Cascade)-1]
}

// callsBesideSearch returns the most calls of grading every label by each wording that may be chosen.
func (f *fit) callsBesideSearch(rewords bool) int {
	wordings := 1
	if rewords {
		wordings = mostWordings
		if wordingOf(f.current.Alignment()).isPlain() {
			wordings--
		}
	}
	rounds := wordings
	for _, stage := range f.cheapStages() {
		if stage.Classifier != "" { // it reads no wording
			rounds++
		} else {
			rounds += wordings
		}
	}
	return rounds * f.callsOnAll()
}

// allot sets the calls of each search. What a bound leaves, once every label has been graded, is shared evenly.
func (r *AlignResult) allot(fits []*fit, opt AlignOptions) error {
	var searching []*fit
	least := 0
	for _, f := range fits {
		least += f.callsBesideSearch(false)
		if f.readsWording() && !opt.ScoresOnly {
			searching = append(searching, f)
		}
	}
	if opt.MaxCalls > 0 && opt.MaxCalls < least {
		return problem.Errorf(
			"--max-calls is %d, and grading the labels once takes up to %d; allow more",
			opt.MaxCalls,
			least,
		)
	}
	for _, f := range searching {
		raced := min(max(len(f.labels), plentyOfLabels)/2, mostRaced)
		f.searchCalls = searchPerLabel * raced * f.callsOnAll() / len(f.labels)
		if opt.MaxCalls == 0 {
			continue
		}
		usual := f.searchCalls
		f.searchCalls = ((opt.MaxCalls-least)/len(searching) + f.callsBesideSearch(false) - f.callsBesideSearch(true)) / 2
		if f.searchCalls < usual/searchPerLabel {
			f.searchCalls = 0
			r.Warnings.Addf("%s: --max-calls leaves too few calls to try another wording.", f.name())
		}
	}
	return nil
}

func (f *fit) mostCalls() int { return f.callsBesideSearch(f.searchCalls > 0) + 2*f.searchCalls }

// fieldSize is how many candidates race in one round. It grows with the calls, which then last for about two rounds.
func (f *fit) fieldSize(round int) int {
	share := min(1, 2*mostRaced/float64(len(f.labels))) // of the labels, those that are raced on
	callsOnRaced := share * float64(f.callsOnAll()) / 2
	size := max(leastField, int(leastField*float64(f.searchCalls)/(searchPerLabel*callsOnRaced)))
	if round > 1 { // the race cuts a field that it cannot afford
		size++
	}
	return size
}
