package report

import (
	"time"

	"github.com/gavel-eval/gavel/internal/store"
)

// Answered returns the time of a case's answer: its own in traffic, and else the run's start.
// It is zero in traffic that was exported, which keeps no times.
func (r *Report) Answered(id string) time.Time {
	if !r.Header.IsTraffic() {
		return r.Header.Started
	}
	traffic, stored := r.Run.(*store.TrafficRun)
	if position, planned := r.Header.Position(id); stored && planned {
		return traffic.Entries[position].Time
	}
	return time.Time{}
}
