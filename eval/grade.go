package eval

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

// An Outcome is the result of a grade or a trial.
type Outcome string

// The outcomes.
const (
	Pass Outcome = "pass"
	Fail Outcome = "fail"
	// Unknown means that the judge lacks information, or that a person must decide.
	Unknown Outcome = "unknown"
	// Error is a fault, such as a time-out or an unreadable reply. It says nothing of the answer.
	Error Outcome = "error"
	// Skipped is a criterion that was not judged, because the answer had failed a check.
	Skipped Outcome = "skipped"
)

// Resolved reports whether o is a pass or a fail.
func (o Outcome) Resolved() bool { return o == Pass || o == Fail }

// Worse returns the outcome that decides a trial which has both: fail, error, unknown, then pass.
func Worse(a, b Outcome) Outcome {
	for _, o := range [...]Outcome{Fail, Error, Unknown, Pass} {
		if a == o || b == o {
			return o
		}
	}
	return Skipped
}

// A Grader is a check or a criterion, ready to grade. It is called concurrently.
type Grader interface {
	Info() *GraderInfo
	// Grade reports a fault as a grade with the outcome [Error]. It returns an error only when the
	// run cannot go on: see [Stop]. The caller fills in the grade's name.
	Grade(ctx context.Context, c *Case, a *Answer) (Grade, error)
}

// The kinds of grader.
const (
	Check     = "check"
	Criterion = "criterion"
	// Total is the sum of a trial's levels, and SignOff a person's decision on a high-stakes answer
	// that no criterion grades. [Header.Resolve] makes their grades.
	Total   = "total"
	SignOff = "sign_off"
)

// GraderInfo is what a run records of a check or a criterion.
type GraderInfo struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	// Fingerprint changes with anything in the check or rubric that can change a grade.
	Fingerprint string `json:"fingerprint"`
	Veto        bool   `json:"veto,omitempty"`
	// Description says, for people, what passes and what fails.
	Description string `json:"description,omitempty"`
	// Levels lists a scale's levels in rising order; PassAt is the lowest that passes.
	Levels []int `json:"levels,omitempty"`
	PassAt int   `json:"pass_at,omitempty"`
	// Instructions is the fixed part of the judge's prompt, by locale; "" serves all the others.
	Instructions map[string]string `json:"instructions,omitempty"`
	// Rubrics is the rubric with its anchor examples, by locale like Instructions. It is nil where the
	// Description says it all.
	Rubrics map[string]string `json:"rubrics,omitempty"`
	// Verdicts gives the meaning of each word that a rubric of the user's own asks for, such as yes.
	Verdicts map[string]string `json:"verdicts,omitempty"`
	// Judges is set for a criterion that has a judge of its own.
	Judges []PartInfo `json:"judges,omitempty"`
}

// RubricFor returns what both the judge and a rater are told of the criterion, for a case's locale.
func (g *GraderInfo) RubricFor(locale string) string {
	return cmp.Or(g.Rubrics[LocaleKey(g.Rubrics, locale)], g.Description)
}

// RubricFingerprint changes with what a rater is asked about a case of the locale. The criterion's name,
// the other locales' wording, line breaks and the rest of the judge's prompt leave it as it is.
func (g *GraderInfo) RubricFingerprint(locale string) string {
	return Fingerprint(strings.Join(strings.Fields(g.RubricFor(locale)), " "), fmt.Sprint(g.Levels, g.PassAt))
}

// InstructionsFor returns the fixed part of the judge's prompt for a case's locale.
func (g *GraderInfo) InstructionsFor(locale string) string {
	return g.Instructions[LocaleKey(g.Instructions, locale)]
}

// A Grade is one check's or criterion's view of one answer.
type Grade struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	// Level is the verdict on a scale.
	Level *int `json:"level,omitempty"`
	// Word is the verdict as the judge gave it, where a rubric has words of its own, such as yes.
	Word string `json:"word,omitempty"`
	// Score is the chance of a pass, from 0 to 1, where the judge gives one.
	Score *float64 `json:"score,omitempty"`
	// DecidedBy names the judge of a cascade that gave the verdict.
	DecidedBy string `json:"decided_by,omitempty"`
	// Explanation is the reason for the outcome; for an error, the cause.
	Explanation string `json:"explanation,omitempty"`
	// Unreported marks an error for want of something that the target does not report. No resume can mend it.
	Unreported bool `json:"unreported,omitempty"`
	// At lists the turns and steps at fault, where the grader can tell.
	At []Place `json:"at,omitempty"`
	// Override is set in a resolved grade that is not the judge's own.
	Override *Override `json:"override,omitempty"`
	// Flags are reasons for a person to look at this grade.
	Flags []string `json:"flags,omitempty"`
	// Values are figures that a check measured, for rules over a whole run, such as recall.
	Values map[string]float64 `json:"values,omitempty"`
	// Label is the label that a check read from the answer.
	Label string `json:"label,omitempty"`

	// Prompt is the part of the judge's prompt that follows [GraderInfo.Instructions].
	Prompt string `json:"prompt,omitempty"`
	// Reply is the judge's raw reply.
	Reply string `json:"reply,omitempty"`
	// Votes holds each judge's own grade, when the judge is a panel.
	Votes     []Grade `json:"votes,omitempty"`
	Model     string  `json:"model,omitempty"`
	Cached    bool    `json:"cached,omitempty"`
	Usage     *Usage  `json:"usage,omitempty"`
	LatencyMS float64 `json:"latency_ms,omitempty"`
}

// Models returns the model behind each verdict that the grade rests on, or "" where a server named none.
func (g *Grade) Models() (models []string) {
	if len(g.Votes) == 0 && g.Outcome != Error {
		return []string{g.Model}
	}
	for i := range g.Votes {
		models = append(models, g.Votes[i].Models()...)
	}
	return models
}
