package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/text"
)

func partition[T any](items []T, has func(T) bool) (found, missing []T) {
	for _, item := range items {
		if has(item) {
			found = append(found, item)
		} else {
			missing = append(missing, item)
		}
	}
	return found, missing
}

// split sorts names into those that are among the others, and those that are not.
func split(names, others []string) (among, missing []string) {
	return partition(names, func(name string) bool { return slices.Contains(others, name) })
}

// firstFew shortens a long list for a message, and leaves out what it repeats.
func firstFew(items []string) []string {
	const most = 5
	var few []string
	seen := map[string]bool{}
	for _, item := range items {
		if !seen[item] && len(few) < most {
			few = append(few, item)
		}
		seen[item] = true
	}
	if len(seen) > most {
		few = append(few, fmt.Sprintf("(%d more)", len(seen)-most))
	}
	return few
}

// choose returns the values that names stand for.
func choose[V any](what string, names []string, choices map[string]V) ([]V, error) {
	if len(names) == 0 {
		return nil, fmt.Errorf("%s is empty; name some or remove it", what)
	}
	values := make([]V, len(names))
	for i, name := range names {
		var ok bool
		values[i], ok = choices[name]
		if !ok {
			return nil, fmt.Errorf("%s has %q; %s", what, name, problem.Suggest(name, slices.Sorted(maps.Keys(choices))))
		}
	}
	return values, nil
}

func listOrNone(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return text.Quote(names...)
}
