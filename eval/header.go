package eval

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gavel-eval/gavel/internal/hint"
)

// Format is the version of the run file and of stored headers.
const Format = 1

// A Header freezes, before the first call, all that a run's decision rests on besides its trials.
// It must not be copied once it is in use.
type Header struct {
	Format int `json:"gavel_run"`
	// ID numbers the run in its store; UID identifies it everywhere.
	ID      int64             `json:"run"`
	UID     string            `json:"uid"`
	Suite   string            `json:"suite"`
	Started time.Time         `json:"started"`
	Version string            `json:"gavel_version,omitempty"`
	Note    string            `json:"note,omitempty"`
	Meta    map[string]string `json:"meta,omitempty"`
	Git     *Git              `json:"git,omitempty"`

	Target PartInfo `json:"target"`
	// Variant is set in a run that was made side by side with others.
	Variant *Variant   `json:"variant,omitempty"`
	Judges  []PartInfo `json:"judges,omitempty"`
	// Simulator is set if a planned case has its user simulated.
	Simulator *PartInfo     `json:"simulator,omitempty"`
	Graders   []*GraderInfo `json:"graders"`
	Rules     []Rule        `json:"rules"`

	Baseline *Baseline `json:"baseline,omitempty"`
	Quick    *Quick    `json:"quick,omitempty"`
	// Comparing is set when a rule needs the answers compared with the baseline's, and in a comparison, which has Sides.
	Comparing *Comparing `json:"comparing,omitempty"`
	Sides     *Sides     `json:"sides,omitempty"`
	// Trust is each criterion's calibration, by name, and Policy what follows from it.
	Trust  map[string]*Trust `json:"trust,omitempty"`
	Policy TrustPolicy       `json:"policy"`
	// Reviews are the people's decisions that override the judge: see [Header.Resolve].
	Reviews []Label `json:"reviews,omitempty"`
	// Outdated holds the keys of the reviews that were given under another rubric than the run's.
	Outdated []LabelKey `json:"outdated_reviews,omitempty"`
	// SetAside holds the reviews in today's label files that count nowhere.
	SetAside SetAside `json:"-"`
	// Digests is [DigestFormat], or 0 in a run whose trials were saved with digests of the text alone.
	Digests int `json:"digest_format,omitempty"`
	// Sample holds people's labels of a random sample of this run. They change no decision.
	Sample []Label `json:"-"`

	Selection Selection `json:"selection"`
	// LeftOut counts, by bucket, the suite's cases that the selection left out; HeldOut, the holdout's.
	LeftOut map[string]int `json:"left_out,omitempty"`
	HeldOut int            `json:"held_out,omitempty"`
	// Examples has the ids of the selected cases that were left out because the prompt shows their answers.
	Examples []string `json:"examples,omitempty"`
	// Cases is the fingerprint of every planned case, whole, with any answers that it carries.
	Cases string `json:"cases_fingerprint"`
	// Replay is the recording that stood in for the models, and Record the one that was written,
	// both relative to the suite's folder.
	Replay  string `json:"replay,omitempty"`
	Record  string `json:"record,omitempty"`
	NoCache bool   `json:"no_cache,omitempty"`
	// Batch is set where the judge's calls go through a batch API.
	Batch bool `json:"batch,omitempty"`
	// AnswersFrom is the id, or the file, of the run whose answers were graded again, and AnswersUID its UID.
	AnswersFrom string `json:"answers_from,omitempty"`
	AnswersUID  string `json:"answers_uid,omitempty"`
	// FailedIn is the id, or the file, of the run whose failed cases were selected.
	FailedIn string   `json:"failed_in,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Hints holds, with their commands typed, those of the warnings that name any. See [Header.Warn].
	Hints []hint.Message `json:"hints,omitempty"`
	// Latencies maps each case to the latencies of its trials. Only a baseline file uses it: latencies differ in every
	// run, so keeping them here stops each trial's line from changing.
	Latencies map[string][]float64 `json:"latencies_ms,omitempty"`

	// End is the one part that is written later. It is nil in a run that is going on or was killed.
	End  *End      `json:"end,omitempty"`
	Plan []Planned `json:"plan,omitempty"`

	positionsOnce sync.Once
	positions     map[string]int
	orderOnce     sync.Once
	order         []int
	reviewIndex   atomic.Pointer[map[LabelKey][]*Label]
}

// Position returns the place of a case in the plan.
func (h *Header) Position(id string) (int, bool) {
	h.positionsOnce.Do(func() {
		h.positions = make(map[string]int, len(h.Plan))
		for i := range h.Plan {
			h.positions[h.Plan[i].ID] = i
		}
	})
	position, ok := h.positions[id]
	return position, ok
}

// Grader returns the record of the named check or criterion, or nil.
func (h *Header) Grader(name string) *GraderInfo {
	for _, g := range h.Graders {
		if g.Name == name {
			return g
		}
	}
	return nil
}

// A Variant is a run's place in an experiment.
type Variant struct {
	Name string `json:"name"`
	// Runs holds the UID of each run of the experiment, this one included.
	Runs []string `json:"runs"`
	// Race is set where a variant is dropped once it is surely behind.
	Race bool `json:"race,omitempty"`
}

// VariantName is "" for a run of the target itself.
func (h *Header) VariantName() string {
	if h.Variant == nil {
		return ""
	}
	return h.Variant.Name
}

// Git is the state of the repository that a run was made in.
type Git struct {
	Commit string `json:"commit,omitempty"`
	Dirty  bool   `json:"dirty,omitempty"`
	// Files is the fingerprint of the tracked files' contents.
	Files string `json:"files"`
}

// An End says how a run ended.
type End struct {
	Seconds float64 `json:"seconds"`
	// Stopped is the cause, when the run could not finish.
	Stopped string `json:"stopped,omitempty"`
	// Outage is set in a comparison that lacks some of its replies, and so replaces no earlier one.
	Outage bool `json:"outage,omitempty"`
	// Dropped is set for a variant that fell behind in a race.
	Dropped  bool     `json:"dropped,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Rechecks is by the id of the case.
	Rechecks map[string]Recheck `json:"rechecks,omitempty"`
	// MaxCost is the cap, in dollars, of the command that ran last.
	MaxCost *float64 `json:"max_cost,omitempty"`
	// The decision and counts of trials, for lists of runs. A store keeps them as they were at the end.
	// In a run that was opened, they are today's.
	Decision Decision `json:"decision"`
	Passed   int      `json:"passed"`
	Trials   int      `json:"trials"`
	// FirstDecision is the decision at the end of the run, where today's is another.
	FirstDecision Decision `json:"first_decision,omitempty"`
	// Basis is the fingerprint of the reviews, and of the revision of the gate, that the decision rests on.
	Basis string `json:"basis,omitempty"`
}

// Warn adds a warning that may name commands. Its arguments are those of [hint.Sayf].
func (h *Header) Warn(format string, args ...any) {
	message := hint.Sayf(format, args...)
	h.Warnings, h.Hints = append(h.Warnings, message.String()), append(h.Hints, message)
}

// WarningNote returns one of the run's warnings, with the commands that [Header.Warn] was given.
func (h *Header) WarningNote(warning string) Note {
	for _, message := range h.Hints {
		if message.String() == warning {
			return Note{Kind: WarnRecorded, Text: warning, Message: message}
		}
	}
	return Note{Kind: WarnRecorded, Text: warning, Message: hint.Text(warning)}
}

// Copy returns a header that can be given other reviews, labels and warnings. It shares the rest,
// such as the plan, with h.
func (h *Header) Copy() *Header {
	c := new(Header)
	from, to := reflect.ValueOf(h).Elem(), reflect.ValueOf(c).Elem()
	for i := range to.NumField() {
		if to.Field(i).CanSet() { // the others are indexes, which must not be copied
			to.Field(i).Set(from.Field(i))
		}
	}
	c.Warnings, c.Hints = slices.Clip(c.Warnings), slices.Clip(c.Hints)
	c.shareIndex(h)
	return c
}

// SharePlan gives a header that has no plan yet that of another. Neither may change it afterwards.
func (h *Header) SharePlan(other *Header) {
	h.Plan = other.Plan
	h.shareIndex(other)
}

// shareIndex gives h the positions of another header, whose plan has the same ids.
func (h *Header) shareIndex(other *Header) {
	other.Position("")
	h.positionsOnce.Do(func() { h.positions = other.positions })
}
