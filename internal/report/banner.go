package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// Banner returns the decision, with what to know about it and what to do next.
func (r *Report) Banner() document.Banner {
	if total := r.Summary.Total; r.Header.IsTraffic() {
		return document.Banner{
			Decision: eval.Traffic,
			Title:    r.Header.Suite,
			Notes:    slices.DeleteFunc(NotesOf(r.Notes()), func(n document.Note) bool { return n.Tone != document.Warning }),
			Headline: fmt.Sprintf(
				"%d of %s failed · since %s",
				total.Fail,
				text.Count(total.Trials, "graded answer"),
				r.Header.Started.Format(time.DateOnly),
			),
		}
	}
	banner := document.Banner{
		Decision: r.Gate.Decision, Title: r.Title(), Headline: fmt.Sprintf("%s · run %d", r.Headline(), r.Header.ID),
		Notes: append(NotesOf(r.Notes()), r.Steps()...),
	}
	for _, status := range []eval.Decision{eval.Failed, eval.Undecided} {
		for i := range r.Gate.Rules {
			if rule := &r.Gate.Rules[i]; rule.Status == status && r.HoldsBack(rule) {
				banner.Reasons = append(banner.Reasons, document.Reason{Status: status, Name: rule.Name, Detail: r.detail(rule)})
			}
		}
	}
	return banner
}

// Title names the suite, and the variant if the run is one's.
func (r *Report) Title() string {
	if v := r.Header.Variant; v != nil {
		return r.Header.Suite + " [" + v.Name + "]"
	}
	return r.Header.Suite
}

// Headline says how many rules pass, such as "3 of 5 rules pass".
func (r *Report) Headline() string {
	count := map[eval.Decision]int{}
	for _, rule := range r.Gate.Rules {
		count[rule.Status]++
	}
	run := len(r.Gate.Rules) - count[eval.NotRun]
	headline := fmt.Sprintf("%d of %d rules pass", count[eval.Passed], run)
	if run == 1 {
		headline = fmt.Sprintf("%d of 1 rule passes", count[eval.Passed])
	}
	if count[eval.NotRun] > 0 {
		headline += fmt.Sprintf(", %d not run", count[eval.NotRun])
	}
	return headline
}

// Steps returns what would resolve the trials that are unresolved, and what else is worth doing.
func (r *Report) Steps() (steps []document.Note) {
	add := func(command hint.Command, format string, args ...any) {
		steps = append(steps, document.Stepf(format, args...).Then(command))
	}
	resume := r.resume()
	switch end, left := r.Header.End, text.Count(r.Summary.Total.NotRun, "trial"); {
	case end != nil && end.Stopped != "":
		add(resume, "The run stopped: %s. Continue with:", strings.TrimSuffix(end.Stopped, "."))
	case end != nil && end.Dropped:
		add(resume, "This variant was dropped from the race, as it was surely behind. To run the %s left:", left)
	case r.StoppedEarly():
		add(resume, "Complete the run, with the %s left:", left)
	case r.Summary.Total.NotRun > 0:
		add(resume, "%s not run. Unless the run is still going on, continue with:", left)
	}
	errors, ofApp := r.Summary.Errors(), r.Summary.Usage.AppErrors
	if from := r.Header.AnswersFrom; from != "" && ofApp > 0 { // a resume would not call the app either
		add(
			hint.Gavel("run"),
			"Run %s has no answer for %s. An error is neither a pass nor a fail. Get new answers with:",
			from,
			text.Count(ofApp, "trial"),
		)
		errors, ofApp = errors-ofApp, 0
	}
	if n := min(errors, r.Summary.Usage.Unreported); n > 0 {
		add(
			hint.Gavel("lint"),
			"%s cannot be graded with what the target reports, and a resume would not change that. "+
				"Give the target traces or paths. See what it lacks with:",
			text.Count(n, "trial"),
		)
		errors -= n
	}
	if errors > 0 {
		add(
			resume,
			"%s had an error (%d the app's). An error is neither a pass nor a fail. Retry with:",
			text.Count(errors, "trial"),
			ofApp,
		)
	}
	unknown := r.unknownByCause()
	if n := unknown[eval.ByHighStakes]; n > 0 {
		add(
			hint.Gavel("review", r.Ref),
			"A person must decide %s. See what waits, and how to decide it:",
			text.Count(n, "high-stakes trial"),
		)
	}
	if n := unknown[eval.ByDistrust]; n > 0 {
		add(
			hint.Gavel("calibrate"),
			"The judge is not trusted with %s. Improve the rubric or add labels, then:",
			text.Count(n, "trial"),
		)
	}
	if n := unknown[""]; n > 0 {
		add(
			hint.Gavel("run").With("answers", r.Ref),
			"%s ended unknown. Give the judge what it lacks (a context, a reference, a clearer rubric), then:",
			text.Count(n, "trial"),
		)
	}
	if slices.ContainsFunc(r.Gate.Rules, func(rule gate.RuleResult) bool { return rule.NeedsNewBaseline }) {
		add(r.renewBaseline(), "The baseline lacks these cases. Run the shipped app on the whole suite, then renew it with:")
	}
	mended := r.Where(func(c *summary.Case) bool { return c.KnownFailure != nil && c.Outcome() == eval.Pass })
	if len(mended) > 0 {
		steps = append(steps, document.Stepf("Remove known_failure from what passes now: %s.", text.Names(idsOf(mended), 10)))
	}
	if len(r.Steady) > 0 {
		steps = append(steps, document.Stepf(
			"Passed in each of the last %d runs, and ready for the regression bucket: %s.",
			project.SteadyRuns,
			text.Names(r.Steady, 10),
		))
	}
	return steps
}

// renewBaseline returns the command that makes the latest run the baseline, in the file of this run's if it has one.
func (r *Report) renewBaseline() hint.Command {
	file := "FILE"
	if b := r.Header.Baseline; b != nil && b.Ref != "" && b.Ref != strconv.FormatInt(b.Run, 10) {
		file = b.Ref
	}
	return hint.Gavel("baseline", "latest", file)
}

// resume keeps the run's cap on cost, which holds for one command only.
func (r *Report) resume() hint.Command {
	switch end := r.Header.End; {
	case end == nil || end.MaxCost == nil:
		return r.Resume()
	case *end.MaxCost == 0:
		return r.Resume().With("max-cost", "DOLLARS")
	default:
		return r.Resume().With("max-cost", strconv.FormatFloat(*end.MaxCost, 'f', -1, 64))
	}
}

// NextSteps returns [Report.Steps] as sentences.
func (r *Report) NextSteps() []string { return document.Texts(r.Steps(), document.Step, r.Command) }

// show returns the command that shows the whole run.
func (r *Report) show() hint.Command { return hint.Gavel("show", r.Ref) }

// unknownByCause counts the unknown trials by what overrode the judge, or "" for its own doubt.
func (r *Report) unknownByCause() map[string]int {
	causes := map[string]int{}
	distrusted := func(m summary.Mark) bool { return m.Override != nil && m.Override.By == eval.ByDistrust }
	for _, c := range r.Summary.Cases {
		for i := range c.Results {
			switch t := &c.Results[i]; {
			case t.Outcome != eval.Unknown:
			case c.HighStakes:
				causes[eval.ByHighStakes]++
			case slices.ContainsFunc(t.Marks, distrusted):
				causes[eval.ByDistrust]++
			default:
				causes[""]++
			}
		}
	}
	return causes
}

// Facts returns the run's size, time and cost, each as a short phrase.
func (r *Report) Facts() []string {
	total, usage := r.Shown.Total, r.Summary.Usage
	facts := []string{text.Count(total.Cases, "case")}
	if r.PartlyDrawn() {
		facts[0] = fmt.Sprintf("%d of %s drawn", total.Cases, text.Count(r.Summary.Total.Cases, "case"))
	}
	if total.Trials > total.Cases {
		facts = append(facts, text.Count(total.Trials, "trial"))
	}
	if end := r.Header.End; end != nil && !r.Header.IsTraffic() {
		facts = append(facts, text.Seconds(end.Seconds))
	}
	if tokens := usage.App.InputTokens + usage.App.OutputTokens + usage.Judge.InputTokens + usage.Judge.OutputTokens; tokens > 0 {
		facts = append(facts, text.Count(tokens, "token"))
	}
	if usage.Cost != nil && r.lacksAppCost() {
		facts = append(facts, text.Cost(usage.Cost)+" without the app")
	} else if usage.Cost != nil {
		facts = append(facts, text.Cost(usage.Cost))
	} else if usage.App.Calls+usage.Judge.Calls > 0 && r.Header.Replay == "" {
		facts = append(facts, "cost unknown")
	}
	if usage.CachedVerdicts > 0 {
		facts = append(facts, text.Count(usage.CachedVerdicts, "verdict")+" from cache")
	}
	var judges []string
	for _, j := range r.Header.AllJudges() {
		judges = append(judges, j.Name)
	}
	if len(r.Summary.Criteria) > 0 {
		facts = append(facts, fmt.Sprintf("judge %s (%s)", text.Names(judges, 5), r.trustInBrief()))
	}
	return facts
}
