package suite

import (
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/check"
	"github.com/gavel-eval/gavel/internal/problem"
)

// MonitorConfig is the entry "monitor".
type MonitorConfig struct {
	At       problem.Place
	Criteria []string          `yaml:"criteria" doc:"The criteria that traffic is graded by. By default, every entry of criteria."`
	Checks   []check.Config    `yaml:"checks" doc:"Checks beside the suite's."`
	Columns  map[string]string `yaml:"columns" doc:"Like columns, for logs, such as timestamp: created_at. By default, the suite's columns."`
	Filter   string            `yaml:"filter" doc:"An expression that traffic must meet, such as metadata.environment == 'prod'."`
	Sample   *float64          `yaml:"sample" doc:"The share of traffic to grade, picked by a hash of the id. 1 by default."`

	KeepFiles bool `yaml:"keep_files" doc:"Store the photos, PDFs and audio in traffic, and show them to the judge. Personal data in them is not replaced."`

	MaxCallsPerDay *int     `yaml:"max_calls_per_day" doc:"The most judge calls in a day. 1000 by default, unless max_cost_per_day is set."`
	MaxCostPerDay  *float64 `yaml:"max_cost_per_day" doc:"The most that the judge may cost in a day, in US dollars."`

	HighStakesTags []string `yaml:"high_stakes_tags" doc:"Traffic with one of these tags goes to a person, sampled or not."`
	HighStakesWhen string   `yaml:"high_stakes_when" doc:"An expression for traffic that goes to a person, sampled or not."`
	SatisfiedAt    *float64 `yaml:"satisfied_at" doc:"The lowest satisfaction score of a satisfied user, such as 4 on a scale from 1 to 5."`

	Compare []string `yaml:"compare" doc:"Two tags, such as [control, new]. Traffic with the second must be no worse than traffic with the first."`

	RecentDays    *int `yaml:"recent_days" doc:"The days, up to the last with traffic, that are tested for a rise. 1 by default."`
	ReferenceDays *int `yaml:"reference_days" doc:"The days before those, which they are held against. 28 by default."`

	MaxFailShare *float64       `yaml:"max_fail_share" doc:"A share of failures that no check or criterion may surely exceed, with or without earlier days. By default, 0.5."`
	MaxSilence   *time.Duration `yaml:"max_silence" doc:"How old the newest graded answer may be before traffic counts as stopped. 48h by default."`
	DateOrder    string         `yaml:"date_order" doc:"day_first or month_first, for timestamps such as 3/4/2026."`
	Paths        TracePaths     `yaml:"paths" doc:"The attributes of a trace that hold the question and the answer."`
	Notify       []string       `yaml:"notify" doc:"Webhooks, such as ${SLACK_WEBHOOK}, that are told when the decision changes or gets a new cause, or grading stops or recovers."`
	URL          string         `yaml:"url" doc:"The address of gavel serve, for the link in those messages."`
}

// Topic names the page of the manual about these settings.
func (MonitorConfig) Topic() string { return "monitor" }

// TracePaths name a span's attribute each, and after a # a path into its JSON.
type TracePaths struct {
	Question string `yaml:"question" doc:"Such as input.value#query. gavel.question by default."`
	Answer   string `yaml:"answer" doc:"Such as output.value#final. gavel.answer by default."`
}

// buildMonitor sets what grades traffic, which has the suite's checks as every bucket does.
func (s *Suite) buildMonitor(problems *problem.List) {
	m := &s.Monitor
	for _, cfg := range m.Checks {
		c, err := s.declareCheck(cfg)
		problems.Add(cfg.At.Wrap(err))
		s.traffic.addCheck(c)
	}
	names := m.Criteria
	if names == nil {
		names = s.CriterionNames()
	}
	for _, name := range names {
		c, err := s.Criterion(name)
		problems.Add(m.At.Wrap(err))
		s.traffic.addCriterion(c)
	}
	if m.Sample != nil && !(*m.Sample > 0 && *m.Sample <= 1) {
		problems.Add(m.At.Errorf("monitor: sample is %v; write a share above 0 and at most 1, such as 0.05", *m.Sample))
	}
	if m.MaxFailShare != nil && !(*m.MaxFailShare >= 0 && *m.MaxFailShare <= 1) {
		problems.Add(m.At.Errorf("monitor: max_fail_share is %v; write a share from 0 to 1, such as 0.1", *m.MaxFailShare))
	}
	problems.Add(m.At.Wrap(CheckComparedTags(m.Compare)))
	if m.MaxSilence != nil && *m.MaxSilence <= 0 {
		problems.Add(m.At.Errorf("monitor: max_silence is %v; write a time such as 6h", *m.MaxSilence))
	}
	if !slices.Contains([]string{"", "day_first", "month_first"}, m.DateOrder) {
		problems.Add(m.At.Errorf("monitor: date_order is %q; write day_first or month_first", m.DateOrder))
	}
	if m.MaxCostPerDay != nil && !(*m.MaxCostPerDay > 0) {
		problems.Add(m.At.Errorf("monitor: max_cost_per_day is %v; write an amount above 0", *m.MaxCostPerDay))
	}
	for _, n := range []struct {
		key   string
		value *int
	}{{"max_calls_per_day", m.MaxCallsPerDay}, {"recent_days", m.RecentDays}, {"reference_days", m.ReferenceDays}} {
		if n.value != nil && *n.value < 1 {
			problems.Add(m.At.Errorf("monitor: %s is %d; it must be at least 1", n.key, *n.value))
		}
	}
}

// CheckComparedTags says what is wrong with the tags that traffic is compared by. There may be none.
func CheckComparedTags(tags []string) error {
	if len(tags) > 0 && (len(tags) != 2 || strings.EqualFold(tags[0], tags[1])) {
		return problem.Errorf("monitor: compare takes two different tags, such as control and new; it has %q", tags)
	}
	return nil
}

// TrafficGraders returns what grades traffic.
func (s *Suite) TrafficGraders() *Graders { return &s.traffic }

// TrafficHeader describes how the suite grades traffic. It has no plan and no rules.
func (s *Suite) TrafficHeader() (*eval.Header, error) {
	h := &eval.Header{
		Format:  eval.Format,
		UID:     eval.Traffic,
		Suite:   s.Name,
		Target:  eval.PartInfo{Kind: eval.Traffic},
		Graders: s.traffic.Infos(),
	}
	switch err := s.checkJudged(h.Graders); {
	case len(h.Graders) == 0:
		return nil, s.At.Errorf("nothing grades traffic; add such as monitor: {criteria: [groundedness]}")
	case err != nil:
		return nil, err
	case len(s.traffic.Criteria) > 0:
		h.Judges = s.JudgeInfos()
	}
	h.Graders = append(slices.Clip(h.Graders), signOff)
	return h, nil
}
