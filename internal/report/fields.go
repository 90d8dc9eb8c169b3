package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gavel-eval/gavel/internal/text"
)

// fieldsTable gives the accuracy of each field of expected.fields, the worst first.
func (r *Report) fieldsTable() text.Table {
	table := text.Table{Title: "By field", Head: []string{"field", "right", "accuracy", "95% interval"}, Align: "lrrr"}
	fields := r.Shown.Fields
	worstFirst := func(a, b string) int {
		return cmp.Or(cmp.Compare(fields[a].Accuracy, fields[b].Accuracy), cmp.Compare(a, b))
	}
	for _, name := range slices.SortedFunc(maps.Keys(fields), worstFirst) {
		f := fields[name]
		table.Add(
			name,
			fmt.Sprintf("%d/%d", f.Right, f.Trials),
			text.Percent(f.Accuracy),
			text.Range(&f.Interval[0], &f.Interval[1]),
		)
	}
	return table
}
