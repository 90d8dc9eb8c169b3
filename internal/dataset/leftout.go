package dataset

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/shape"
)

// isLeftOut asks [Reader.LeavesOut] about the row in f.entries. Building a row takes most of the time of reading it.
func (f *file) isLeftOut() bool {
	if f.reader.LeavesOut == nil {
		return false
	}
	var id gjson.Result
	ids := 0
	for i := range f.entries {
		e := &f.entries[i]
		if e.holds(fHighStakes) && !e.blank() && e.value.Type != gjson.False {
			return false
		}
		if e.field == fID {
			id, ids = e.value, ids+1
		}
		for _, src := range e.sources {
			if !src.found { // only building the row shows whether it has the column
				return false
			}
			if src.target.field == fID {
				rest, _ := src.path(e.name)
				id, ids = descend(e.value, rest, f.item), ids+1
			}
		}
	}
	name := strings.TrimSpace(shape.Text(id))
	return ids == 1 && id.Type != gjson.JSON && name != "" && f.reader.LeavesOut(name)
}
