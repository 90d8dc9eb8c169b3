package queue

import (
	"slices"
	"testing"

	"github.com/gavel-eval/gavel/internal/run"
)

func TestDivide(t *testing.T) {
	for _, c := range []struct{ trials, capacity, mostTasks int }{{1, 0, 1}, {20, 32, 20}, {10_000, 512, 2_600}} {
		slots := make([]run.Slot, c.trials)
		for i := range slots {
			slots[i].Position = i
		}
		tasks := divide(task{Run: 1, Slots: slots}, c.capacity)
		var all []run.Slot
		for i, task := range tasks {
			all = append(all, task.Slots...)
			if isInLastRound := len(tasks)-i <= c.capacity; isInLastRound && len(task.Slots) > 1 {
				t.Errorf("%+v: task %d keeps %d trials from idle workers", c, i, len(task.Slots))
			}
		}
		if !slices.Equal(all, slots) || len(tasks) > c.mostTasks {
			t.Errorf("%+v: %d tasks hold %d trials", c, len(tasks), len(all))
		}
	}
}
