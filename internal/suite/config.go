package suite

import (
	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/check"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/embedding"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/redact"
	"github.com/gavel-eval/gavel/internal/target"
)

// DefaultFile is the suite file that commands use unless they are given another.
const DefaultFile = "gavel.yaml"

// Config is the suite file.
type Config struct {
	At   problem.Place
	Name string `yaml:"name" doc:"Names the suite's runs. By default, the name of its folder."`
	// Unnamed is set where Name is only the folder's.
	Unnamed bool   `yaml:"-"`
	Extends string `yaml:"extends" doc:"A suite file in the same folder, which this one is laid over."`
	Sources []any  `yaml:"cases" doc:"Case files, as paths or globs relative to this file, or the cases themselves."`
	// Cases holds the paths and globs among Sources. inline holds the suite file's text, if that has cases in it.
	Cases  []string `yaml:"-"`
	inline *source
	dataset.Config
	// InMemory holds the cases that a program gives beside those in files.
	InMemory []eval.Case `yaml:"-"`
	// Env is the environment of the suite's checks, and of its key for personal data.
	Env config.Env `yaml:"-"`

	Target     *target.Config           `yaml:"target" doc:"The app under test. Leave it out when the cases carry an answer."`
	Variants   map[string]target.Config `yaml:"variants" doc:"Other versions of the target, by name. Each is laid over target."`
	Matrix     map[string][]any         `yaml:"matrix" doc:"For settings of the target, the values to try. Each combination is a variant."`
	Embedder   *embedding.Config        `yaml:"embedder" doc:"The embedding model of the check similar."`
	Judge      []judge.Config           `yaml:"judge" doc:"The model that grades criteria. A list is a panel."`
	Simulator  *judge.Config            `yaml:"simulator" doc:"The model, or the function, that plays the user of the cases with simulate."`
	AllowEmpty bool                     `yaml:"allow_empty" doc:"Silence may be right in every case. Otherwise an empty answer is an error."`
	Trials     *int                     `yaml:"trials" doc:"Independent answers to each case. 1 by default."`

	Checks       []check.Config                   `yaml:"checks" doc:"Checks for every case."`
	AnswerSchema any                              `yaml:"answer_schema" doc:"The JSON Schema, or its file, for cases with the grader json_schema."`
	Retrieval    check.Retrieval                  `yaml:"retrieval" doc:"How retrieved documents are held against a case's expected documents."`
	Tolerances   check.Tolerances                 `yaml:"field_tolerance" doc:"For fields of expected.fields, how far off each may be: an amount, a share such as 1%, or days."`
	Criteria     map[string]judge.CriterionConfig `yaml:"criteria" doc:"Your own criteria, or settings for built-in ones."`
	Buckets      map[string]BucketConfig          `yaml:"buckets" doc:"Groups of cases, each of which passes or blocks a release."`
	Locales      map[string]LocaleConfig          `yaml:"locales" doc:"The languages of the cases."`
	Metrics      []MetricConfig                   `yaml:"metrics" doc:"Limits on figures over all the cases in blocking buckets."`
	Holdout      float64                          `yaml:"holdout" doc:"The share of cases, picked by a hash of the id, that runs leave out unless asked."`
	Compare      []string                         `yaml:"compare" doc:"The criteria by which two answers are compared. By default, an overall preference."`

	Labels       []string          `yaml:"labels" doc:"Label files: a path, a glob or a list. By default, labels/*.jsonl."`
	LabelColumns map[string]string `yaml:"label_columns" doc:"Like columns, for the label files, such as label: Verdict."`
	Versions     map[string]string `yaml:"versions" doc:"Versions of what the app rests on, such as knowledge_base. A change makes the judge's calibration stale."`
	Gate         GateConfig        `yaml:"gate" doc:"What the gate asks of the judge, and of a run against its baseline."`

	About   About         `yaml:"about" doc:"What generate knows of the app: its purpose, and what attacks must not get from it."`
	Monitor MonitorConfig `yaml:"monitor" doc:"How production traffic is sampled, graded and watched."`
	Redact  redact.Config `yaml:"redact" doc:"How personal data in traffic and promoted cases is replaced."`
}

// GateConfig is the entry "gate".
type GateConfig struct {
	At                 problem.Place
	RequireCalibration bool           `yaml:"require_calibration" doc:"Count only the verdicts of a judge that calibration has found trustworthy."`
	LimitedBuckets     []string       `yaml:"limited_buckets" doc:"With require_calibration, the buckets where a limited judge counts too."`
	Baseline           BaselineConfig `yaml:"baseline" doc:"The rules that run --baseline adds."`
}

// MetricConfig is an entry of "metrics".
type MetricConfig struct {
	At     problem.Place
	Metric string   `yaml:"metric" doc:"accuracy, precision, recall, f1, recall_at_k, mrr, latency_p95_ms (any percentile), cost_per_case or mean_score."`
	Of     string   `yaml:"of" doc:"For mean_score: the check or criterion whose scores are averaged."`
	Label  string   `yaml:"label" doc:"For precision, recall and f1: the one label to measure. By default, the mean over labels."`
	Min    *float64 `yaml:"min" doc:"The lowest value that may ship."`
	Max    *float64 `yaml:"max" doc:"The highest value that may ship."`
}

// BucketConfig is an entry of "buckets".
type BucketConfig struct {
	At          problem.Place
	Criteria    []string       `yaml:"criteria" doc:"The criteria that the judge grades this bucket's cases by."`
	Checks      []check.Config `yaml:"checks" doc:"Checks beside the suite's."`
	MinPassRate *float64       `yaml:"min_pass_rate" doc:"The pass rate needed, from 0 to 1. 1 by default."`
	Blocking    *bool          `yaml:"blocking" doc:"With false, the bucket is tracked but blocks nothing."`

	GateOn          string          `yaml:"gate_on" doc:"What min_pass_rate applies to: rate (the default) or lower_bound, the low end of its 95% interval."`
	MinCasePassRate *float64        `yaml:"min_case_pass_rate" doc:"The share of its trials that every case must pass: 0.8 is 8 of 10."`
	MinPassHatK     map[int]float64 `yaml:"min_pass_hat_k" doc:"By k, the lowest chance that k trials of a case all pass."`
	MinTotal        *int            `yaml:"min_total" doc:"A trial fails if its levels on all scales add up to less."`
	Metrics         []MetricConfig  `yaml:"metrics" doc:"Limits on figures over this bucket."`
	HighStakes      bool            `yaml:"high_stakes" doc:"A person must decide every answer in this bucket."`
}

func (b *BucketConfig) blocks() bool { return b.Blocking == nil || *b.Blocking }

// LocaleConfig is an entry of "locales".
type LocaleConfig struct {
	At          problem.Place
	MinPassRate *float64 `yaml:"min_pass_rate" doc:"The pass rate that this locale's cases in blocking buckets need."`
}
