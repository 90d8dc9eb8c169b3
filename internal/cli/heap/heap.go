// Package heap paces the garbage collector of a program that imports it. GOGC overrules it.
//
// It is a package of its own, with few imports, so that it starts before the large libraries. They allocate enough as
// they start to cause two collections, which a short command does not need.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go lets a heap grow to twice its live size between collections. That is wasteful for a large run,
// whose plan stays while its texts stream past, and costs a small run a collection every few calls.
const (
	leastRoom    = 12 << 20
	leastPercent = 35
)

func init() {
	if os.Getenv("GOGC") == "" {
		fit()
	}
}

// fit sets the room that the heap may grow by, now and after each collection.
func fit() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	// The runtime counts a heap as 4 MB at least.
	debug.SetGCPercent(max(leastPercent, int(100*leastRoom/max(live[0].Value.Uint64(), 4<<20))))
	runtime.AddCleanup(new(*byte), func(struct{}) { fit() }, struct{}{})
}
