package eval

import (
	"slices"
	"strconv"
)

// Compact lets planned cases that were just read share their equal names and lists, which halves
// their memory, and returns them. The lists must not be changed in place afterwards.
func Compact(plan []Planned) []Planned {
	texts, names, numbers := map[string]string{}, map[string][]string{}, map[string][]int{}
	for i := range plan {
		p := &plan[i]
		for _, text := range []*string{&p.Bucket, &p.Locale, &p.Split, &p.Source, &p.File} {
			if known, ok := texts[*text]; ok {
				*text = known
			} else {
				texts[*text] = *text
			}
		}
		p.Graders, p.Tags = intern(names, p.Graders, strconv.AppendQuote), intern(names, p.Tags, strconv.AppendQuote)
		p.Trials = intern(
			numbers,
			p.Trials,
			func(key []byte, n int) []byte { return strconv.AppendInt(append(key, ','), int64(n), 10) },
		)
	}
	return plan
}

func intern[T any](known map[string][]T, list []T, appendKey func([]byte, T) []byte) []T {
	if len(list) == 0 {
		return list
	}
	key := make([]byte, 0, 64)
	for _, item := range list {
		key = appendKey(key, item)
	}
	if known[string(key)] == nil {
		known[string(key)] = slices.Clip(slices.Clone(list))
	}
	return known[string(key)]
}

// A Selection picks part of a suite. A case must match each list that is not empty.
type Selection struct {
	Buckets []string `json:"buckets,omitempty"`
	Tags    []string `json:"tags,omitempty"`
	Locales []string `json:"locales,omitempty"`
	Sources []string `json:"sources,omitempty"`
	Cases   []string `json:"cases,omitempty"`
	// Splits may hold "all". When it is empty, every split but the holdout is taken.
	Splits []string `json:"splits,omitempty"`
	// Trials, unless 0, replaces the suite's number of trials.
	Trials int `json:"trials,omitempty"`
}

// Planned is a case as the plan knows it: without its texts.
type Planned struct {
	ID         string   `json:"id"`
	Bucket     string   `json:"bucket"`
	Locale     string   `json:"locale,omitempty"`
	Split      string   `json:"split,omitempty"`
	Source     string   `json:"source,omitempty"`
	Tags       []string `json:"tags,omitempty"`
	HighStakes bool     `json:"high_stakes,omitempty"`
	// KnownFailure is set if the case's mark held when the run was planned.
	KnownFailure *KnownFailure `json:"known_failure,omitempty"`
	// Label is the expected label.
	Label string `json:"label,omitempty"`
	// Fingerprint covers what the case asks and expects.
	Fingerprint string   `json:"fingerprint"`
	Graders     []string `json:"graders"`
	// OnlyForbids says that an app which gives no real answer would pass all of those graders.
	OnlyForbids bool `json:"only_forbids,omitempty"`
	// Trials holds the number of each trial, in rising order.
	Trials []int `json:"trials"`
	// File and Line are where the case is written: from the repository's root, or else the suite's folder.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}
