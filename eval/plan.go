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
