package monitor

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

// An item is an answer from production as it came.
type item struct {
	c      *eval.Case
	answer *eval.Answer
	// time is zero where the traffic does not give it.
	time time.Time
	// named is false where the id was not given, and clean is true where personal data was replaced span by span.
	named, clean bool
	// satisfaction and escalated are as they were written.
	satisfaction, escalated string
	// sampled is set by [Monitor.pick]. A high-stakes item is stored without it.
	sampled bool
}

// take returns the sample to store, or nil. It counts the item either way.
func (m *Monitor) take(it item, counts store.Counts) *store.Sample {
	if !m.pick(&it, counts) {
		return nil
	}
	return m.sampleOf(it, counts)
}

// pick reports whether an item is to be stored, and counts one that is not. It sees all the traffic, so it does as
// little as it can.
func (m *Monitor) pick(it *item, counts store.Counts) bool {
	it.answer = cmp.Or(it.answer, new(eval.Answer))
	if m.picksByAnswer(it) {
		it.answer = shape.WithoutThinking(it.answer)
	}
	c := it.c
	// A log is data: what it says of buckets, graders and checks must not steer the grading.
	c.Bucket, c.Split, c.Graders, c.Checks, c.Expected = eval.Traffic, eval.Traffic, nil, nil, nil
	m.suite.Place(c)
	c.Bucket, c.Split = eval.Traffic, ""
	it.sampled = m.screen.samples(it.samplingKey())
	wanted, err := m.screen.apply(c, it.answer)
	switch {
	case err != nil:
		m.countUnscreened(counts, m.dateOf(it), err.Error())
		return false
	case !wanted:
		counts[store.Stage{Name: filtered}]++
	case !it.sampled && !c.HighStakes:
		counts[store.Stage{Name: unsampled}]++
	default:
		return true
	}
	counts[store.Stage{Name: received}]++
	return false
}

// picksByAnswer reports whether picking reads an item's answer, and so must first take the thinking out of it.
func (m *Monitor) picksByAnswer(it *item) bool { return !it.named || m.screen.hasConditions() }

func (it *item) samplingKey() string {
	key := it.c.ID
	if !it.named { // else a common question would be in or out of the sample every time it is asked
		key = eval.Fingerprint(key, it.answer.Text, it.timestamp())
	}
	if it.clean { // a session is sampled whole, so that each turn has those before it
		key = cmp.Or(eval.SessionOf(it.c), key)
	}
	return key
}

// timestamp is "" where the traffic gives no time.
func (it *item) timestamp() string {
	if it.time.IsZero() {
		return ""
	}
	return it.time.UTC().Format(time.RFC3339Nano)
}

func (m *Monitor) dateOf(it *item) time.Time { return cmp.Or(it.time, m.now()).UTC() }

// sampleOf cleans an item that was picked of personal data, and counts it. It returns nil if it cannot be graded.
func (m *Monitor) sampleOf(it item, counts store.Counts) *store.Sample {
	if !m.picksByAnswer(&it) {
		it.answer = shape.WithoutThinking(it.answer)
	}
	c, at, dated := it.c, it.timestamp(), m.dateOf(&it)
	if text.Blank(it.answer.Text) && !it.answer.Steps().Has(eval.ToolStep) && !it.answer.HasFiles() {
		countUnusable(counts, dated, "no answer")
		return nil
	}
	c, it.answer = m.screenFiles(c, it.answer)
	redactor := m.redactor.Remembering()
	if it.clean {
		c, it.answer = redactor.Join(c, it.answer)
	} else {
		c, it.answer = redactor.Exchange(c, it.answer)
	}
	question, answer := c.Question(), it.answer.Text
	if it.named { // so that a checkout with another key, on the same store, knows the row again
		question, answer = redactor.Mask(question), redactor.Mask(answer)
		if strings.Contains(c.ID, "@") { // digits in an id are no phone number, but an address is one
			c.ID = redactor.Text(c.ID)
		}
	} else {
		c.ID = "" // a hash of the text as it came would let someone test guesses at what was replaced
	}
	s := &store.Sample{
		Trial:   &eval.Trial{Number: 1, Case: c, Answer: it.answer},
		Content: eval.Fingerprint(c.ID, at, question+filesKey(c, it.answer), answer),
	}
	s.Entry = eval.TrafficEntry{Time: dated, Sampled: it.sampled, Planned: eval.Planned{
		ID:          cmp.Or(c.ID, s.Content[:12]),
		Bucket:      c.Bucket,
		Locale:      c.Locale,
		Source:      c.Source,
		Tags:        c.Tags,
		HighStakes:  c.HighStakes,
		Fingerprint: s.Content,
		Trials:      []int{1},
	}}
	if graders, lacking := m.gradersOf(s.Trial); len(graders.Checks)+len(graders.Criteria) == 0 && !c.HighStakes {
		countUnusable(counts, dated, "lacks what "+lacking[0]+" needs, such as a context")
		return nil
	}
	counts.Add(store.Counts{{Name: received}: 1, {Name: receivedOn, Reason: dayOf(dated)}: 1})
	s.IsLive = m.isLive.Load()
	var note string
	s.Entry.Satisfied, note = m.screen.satisfied(it.satisfaction, it.escalated)
	if yes, err := dataset.ParseBool(it.escalated); err == nil && !text.Blank(it.escalated) {
		s.Entry.Escalated = &yes
	}
	if note != "" {
		counts[store.Stage{Name: noted, Reason: note}]++
	}
	if at == "" {
		counts[store.Stage{Name: noted, Reason: "no timestamp, so dated today; map one with monitor.columns"}]++
	}
	return s
}

// countUnusable counts a row of the sample that cannot be graded.
func countUnusable(counts store.Counts, at time.Time, reason string) {
	addUnusable(counts, at, reason, 1)
}

// countUnscreened counts a row that was lost before the sample was drawn. A day's usable rows are counted only
// within the sample, so in that day's share this one weighs its chance of being drawn.
func (m *Monitor) countUnscreened(counts store.Counts, at time.Time, reason string) {
	chance := 1.0
	if m.screen.Sample != nil {
		chance = *m.screen.Sample
	}
	addUnusable(counts, at, reason, chance)
}

func addUnusable(counts store.Counts, at time.Time, reason string, weightInDay float64) {
	day := dayOf(at)
	counts.Add(store.Counts{
		{Name: received}:                 1,
		{Name: unusable, Reason: reason}: 1,
		{Name: receivedOn, Reason: day}:  weightInDay,
		{Name: unusableOn, Reason: day}:  weightInDay,
	})
}

// gradersOf returns what can grade a trial, and the criteria that lack something in it.
func (m *Monitor) gradersOf(t *eval.Trial) (graders suite.Graders, lacking []string) {
	all := m.suite.TrafficGraders()
	graders.Checks = all.Checks
	hasText := func(d eval.Document) bool { return !text.Blank(d.Text) }
	retrievedNothing := t.Answer.Steps().Unreported(eval.RetrievalStep) == 0 && len(t.Answer.Documents) == 0
	hasContext := retrievedNothing || slices.ContainsFunc(eval.Context(new(eval.Case), t.Answer), hasText)
	for _, c := range all.Criteria {
		if c.Lacks(t.Case, hasContext) == nil {
			graders.Criteria = append(graders.Criteria, c)
		} else {
			lacking = append(lacking, c.Info().Name)
		}
	}
	return graders, lacking
}
