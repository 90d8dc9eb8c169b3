package monitor

import (
	"maps"
	"slices"
	"strconv"

	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/text"
)

// The names under which the store counts. They are part of its format.
const (
	spansSeen = "spans"
	received  = "received"
	unusable  = "unusable"
	filtered  = "filtered"
	unsampled = "unsampled"
	repeated  = "repeated"
	sampled   = "sampled"
	noted     = "note"
	graded    = "graded"
	faulted   = "errors"
	calls     = "calls"
	cost      = "cost"
	unpriced  = "unpriced"
	// These two count the sampled and the unusable answers by their own day, which is their reason.
	receivedOn = "received on"
	unusableOn = "unusable on"
	// unknownOn does so for traces in an unknown form. It goes down again when they are read.
	unknownOn = "unknown on"
	// turned counts the changes in why grading has stopped or is held back.
	turned = "turned"
)

// Stages says what became of the traffic. Received is the sum of the five counts that follow it.
type Stages struct {
	Spans     int `json:"spans"`
	Received  int `json:"received"`
	Unusable  int `json:"unusable"`
	Filtered  int `json:"filtered"`
	Unsampled int `json:"unsampled"`
	Repeated  int `json:"repeated"`
	Sampled   int `json:"sampled"`
	// Graded and Errors count attempts to grade a sample, which may have come earlier.
	Graded  int `json:"graded"`
	Errors  int `json:"errors"`
	Waiting int `json:"waiting"`
	Calls   int `json:"calls"`
	// Cost is nil if a call's price is unknown.
	Cost *float64 `json:"cost"`
	// Reasons divides Unusable, and Examples has the first place of some. Notes are about samples.
	Reasons  map[string]int    `json:"unusable_reasons"`
	Examples map[string]string `json:"unusable_examples,omitempty"`
	Notes    map[string]int    `json:"notes"`
}

// StagesOf names counts.
func StagesOf(counts store.Counts) Stages {
	s := Stages{Reasons: map[string]int{}, Notes: map[string]int{}}
	fields := map[string]*int{
		spansSeen: &s.Spans, received: &s.Received, unusable: &s.Unusable, filtered: &s.Filtered, unsampled: &s.Unsampled,
		repeated: &s.Repeated, sampled: &s.Sampled, graded: &s.Graded, faulted: &s.Errors, calls: &s.Calls,
	}
	byReason := map[string]map[string]int{unusable: s.Reasons, noted: s.Notes}
	for stage, amount := range counts {
		if field := fields[stage.Name]; field != nil {
			*field += int(amount)
		}
		if reasons := byReason[stage.Name]; reasons != nil && amount > 0 {
			reasons[stage.Reason] = int(amount)
		}
	}
	if counts[store.Stage{Name: unpriced}] == 0 {
		s.Cost = new(counts[store.Stage{Name: cost}])
	}
	return s
}

// Counted returns what this monitor has counted since it was opened. It leaves Waiting at 0.
func (m *Monitor) Counted() Stages {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := StagesOf(m.counted)
	s.Examples = maps.Clone(m.examples)
	return s
}

// Table lays the stages out. Those that users expect are there even at 0.
func (s Stages) Table() text.Table {
	t := text.Table{Title: "Stages", Head: []string{"Stage", "Count", "Why"}, Align: "lr"}
	add := func(name string, n int, why string) { t.Add(name, strconv.Itoa(n), why) }
	addSome := func(name string, n int, why string) {
		if n > 0 {
			add(name, n, why)
		}
	}
	addSome("spans", s.Spans, "")
	add("received", s.Received, "")
	for _, reason := range slices.Sorted(maps.Keys(s.Reasons)) {
		if example := s.Examples[reason]; example != "" {
			add("unusable", s.Reasons[reason], "such as "+example)
		} else {
			add("unusable", s.Reasons[reason], reason)
		}
	}
	addSome("filtered out", s.Filtered, "by monitor.filter")
	addSome("not sampled", s.Unsampled, "by monitor.sample")
	addSome("seen before", s.Repeated, "nothing is graded twice")
	add("sampled", s.Sampled, "")
	add("graded", s.Graded, "")
	add("errors", s.Errors, "")
	addSome("waiting", s.Waiting, "stored, and not yet graded")
	for _, note := range slices.Sorted(maps.Keys(s.Notes)) {
		add("note", s.Notes[note], note)
	}
	return t
}
