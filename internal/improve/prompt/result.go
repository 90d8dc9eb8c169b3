package prompt

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/improve/search"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/target"
	"github.com/gavel-eval/gavel/internal/text"
)

// A Result is what came of one search.
type Result struct {
	Suite   string    `json:"suite"`
	Started time.Time `json:"started"`
	Adopted bool      `json:"adopted"`
	Reason  string    `json:"reason"`
	// Files has the paths that were written, and Variant the target's settings that use them.
	Files   []string          `json:"files"`
	Variant map[string]string `json:"variant"`

	// Before and After are the user's prompt and the winner, on cases that the search never saw. Where the user's prompt
	// won the race, those cases stay unused, and both are empty.
	Before Figures `json:"before"`
	After  Figures `json:"after"`
	// P is the chance of such a gain if the two prompts were equally good.
	P *float64 `json:"p_value"`
	// TestUses counts the searches of this store that have been tested on these cases, with this one.
	TestUses int    `json:"test_uses"`
	Fixed    []Move `json:"fixed"`
	Broken   []Move `json:"broken"`

	// Winner says what the winner is. Diff has the lines that it takes out and puts in, by the part of the prompt.
	Winner string              `json:"winner,omitempty"`
	Diff   map[string][]string `json:"diff"`
	// Examples holds the ids of the cases that the winner makes examples of.
	Examples []string `json:"examples"`
	Tried    []Tried  `json:"tried"`

	// Calls counts those of the whole search. Resumed is the part of them that was made before it was started again.
	Calls    int `json:"calls"`
	Resumed  int `json:"resumed_calls"`
	MaxCalls int `json:"max_calls"`
	// Cost is in US dollars, and nil if any call's price is unknown.
	Cost     *float64          `json:"cost"`
	Warnings document.Warnings `json:"warnings"`

	usage eval.Usage
}

// Figures are one prompt's, on N cases. An unresolved trial counts as not passed.
type Figures struct {
	N          int             `json:"n"`
	PassRate   *float64        `json:"pass_rate"`
	Interval   *stats.Interval `json:"interval"`
	Unresolved int             `json:"unresolved"`
	// The others are the app's, for one answer. Each is nil where the app does not report it.
	Cost        *float64 `json:"cost_per_answer"`
	InputTokens *float64 `json:"input_tokens_per_answer"`
	LatencyMS   *float64 `json:"median_latency_ms"`
}

// A Move is a case that the winner fixed or broke, with an answer of each prompt.
type Move struct {
	ID     string `json:"id"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// Tried is a candidate, with its result on the N cases that it raced on before it was dropped.
type Tried struct {
	Round     int     `json:"round"`
	Candidate string  `json:"candidate"`
	N         int     `json:"n"`
	PassRate  float64 `json:"pass_rate"`
	Won       bool    `json:"won"`
}

func newResult(suite string, maxCalls int) *Result {
	return &Result{
		Suite: suite, Started: time.Now().UTC(), MaxCalls: maxCalls, Files: []string{}, Variant: map[string]string{},
		Fixed: []Move{}, Broken: []Move{}, Diff: map[string][]string{}, Examples: []string{},
	}
}

func (r *Result) spend(usage eval.Usage, isResumed bool) {
	r.usage.Add(&usage)
	r.Calls, r.Cost = r.usage.Calls, nil
	if r.usage.Priced() {
		r.Cost = new(r.usage.Cost)
	}
	if isResumed {
		r.Resumed += usage.Calls
	}
}

func (r *Result) setTried(found *search.Result[*candidate, *play]) {
	namesakes := map[string]int{}
	failsVeto := func(p *play) bool { return len(p.failedVetoes) > 0 }
	for _, e := range found.Tried {
		t := Tried{Round: e.Round, Candidate: e.Candidate.String(), Won: e == found.Winner}
		t.PassRate, t.N = e.Mean()
		if e.Round == 0 {
			t.Candidate = "the present prompt"
		}
		if namesakes[t.Candidate]++; namesakes[t.Candidate] > 1 {
			t.Candidate += fmt.Sprintf(", version %d", namesakes[t.Candidate])
		}
		if e.Round > 0 && t.PassRate == 0 && slices.ContainsFunc(e.Results, failsVeto) {
			t.Candidate += " (breaks a veto)"
		}
		r.Tried = append(r.Tried, t)
	}
}

func figuresOf(run *project.Run, plays []*play) Figures {
	f, rate, trials := Figures{N: len(plays)}, 0.0, 0.0
	for _, p := range plays {
		rate += float64(p.passed) / float64(len(p.trials))
		trials += float64(len(p.trials))
		f.Unresolved += len(p.trials) - p.passed - p.failed
	}
	f.PassRate = new(rate / float64(f.N))
	f.Interval = new(stats.Wilson(*f.PassRate, float64(f.N)))
	usage := run.Summary.Usage
	if usage.App.Cost != nil {
		f.Cost = new(*usage.App.Cost / trials)
	}
	if usage.App.InputTokens > 0 {
		f.InputTokens = new(float64(usage.App.InputTokens) / trials)
	}
	if usage.LatencyMS != nil {
		f.LatencyMS = &usage.LatencyMS.P50
	}
	return f
}

func (r *Result) setMoves(pairs []pair) {
	for _, p := range pairs {
		switch gain := p.gain(byGate); {
		case gain > 0:
			r.Fixed = append(r.Fixed, Move{p.after.ID, saidIn(p.before, false), saidIn(p.after, true)})
		case gain < 0:
			r.Broken = append(r.Broken, Move{p.after.ID, saidIn(p.before, true), saidIn(p.after, false)})
		}
	}
}

// saidIn returns the start of an answer that passed, or of one that did not, if the case has one.
func saidIn(p *play, passed bool) string {
	const longest = 200
	isWanted := func(t *eval.Trial) bool { return passed == (t.Outcome == eval.Pass) }
	t := p.trials[max(0, slices.IndexFunc(p.trials, isWanted))]
	if t.Error != "" {
		return text.Clip("error: "+t.Error, longest)
	}
	return text.Clip(t.Answer.Text, longest)
}

// The parts of a prompt, as [Result.Diff] names them.
const (
	systemPart   = "system"
	templatePart = "prompt"
	examplesPart = "examples"
)

func (r *Result) setChange(start, winner *candidate) {
	r.Winner = winner.String()
	was, now := start.prompt(), winner.prompt()
	for part, texts := range map[string][2]string{
		systemPart:   {was.System, now.System},
		templatePart: {was.Template, now.Template},
		examplesPart: {examplesText(was.Examples), examplesText(now.Examples)},
	} {
		if lines := changedLines(texts[0], texts[1]); len(lines) > 0 {
			r.Diff[part] = lines
		}
	}
	for _, e := range winner.examples {
		if e.Case != "" && !slices.ContainsFunc(start.examples, func(own target.Example) bool { return own.Case == e.Case }) {
			r.Examples = append(r.Examples, e.Case)
		}
	}
}

// examplesText has a line for each example.
func examplesText(examples []target.Example) string {
	var lines strings.Builder
	for _, e := range examples {
		lines.WriteString(text.Quote(e.Question) + " → " + text.Quote(e.Answer) + "\n")
	}
	return lines.String()
}

func changedLines(before, after string) (lines []string) {
	ended := func(s string) string { return strings.TrimLeft(strings.TrimRight(s, "\n")+"\n", "\n") }
	differ := diffmatchpatch.New()
	was, now, known := differ.DiffLinesToRunes(ended(before), ended(after))
	signs := map[diffmatchpatch.Operation]string{diffmatchpatch.DiffDelete: "- ", diffmatchpatch.DiffInsert: "+ "}
	for _, d := range differ.DiffCharsToLines(differ.DiffMainRunes(was, now, false), known) {
		for line := range strings.Lines(d.Text) {
			if sign := signs[d.Type]; sign != "" {
				lines = append(lines, sign+strings.TrimRight(line, "\r\n"))
			}
		}
	}
	return lines
}
