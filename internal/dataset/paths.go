package dataset

import (
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

// eachItem stands in a path for every item of a list, each of which then makes a row of its own.
const eachItem = "#"

// descend follows keys and list indexes, also into a text that spells a list or an object. They are plain
// names, with no query syntax. item is the index that [eachItem] stands for.
func descend(v gjson.Result, path []string, item int) gjson.Result {
	for _, key := range path {
		if v.Type == gjson.String {
			v, _ = parseCell(v.Str)
		}
		if v.Type != gjson.JSON {
			return gjson.Result{}
		}
		if key == eachItem && v.IsArray() {
			key = strconv.Itoa(item)
		}
		v = v.Get(gjson.Escape(key))
	}
	return v
}

// items returns how many rows f.entries make: one, unless a path goes through each item of a list.
func (f *file) items() int {
	most := -1
	for _, e := range f.entries {
		for _, src := range e.sources {
			rest, _ := src.path(e.name)
			if i := slices.Index(rest, eachItem); i >= 0 {
				list := entry{value: descend(e.value, rest[:i], 0), cell: true}
				most = max(most, len(list.structured().Array()))
			}
		}
	}
	if most < 0 {
		return 1
	}
	return most
}
