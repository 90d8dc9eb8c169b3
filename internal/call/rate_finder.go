package call

import "time"

const (
	// roundLength is the shortest time over which a rate is measured.
	roundLength = time.Second
	// minPace is the lowest pace, in calls a second. Lower limits are kept by the pauses alone.
	minPace = 1.0
	// pauseAfter is the number of paced calls refused in a row that pauses the endpoint.
	pauseAfter = 3
	// maxTimerLag is how late a timer may be without the pace losing calls.
	maxTimerLag = 20 * time.Millisecond
	// A probe exceeds the known limit by a fraction, the gain, which doubles each time that the server keeps up. Each
	// time that it does not, the number of rounds between probes doubles.
	minGain, maxGain             = 0.1, 1.0
	minProbeEvery, maxProbeEvery = 4, 32
)

// A rateFinder finds the rate that an endpoint accepts. Calls are not paced until one is refused. After that they go at
// the rate that was measured to succeed, and an occasional faster round probes for a higher limit. The pace follows the
// successes and not the refusals, so refusals with other causes cannot slow a run to a halt.
type rateFinder struct {
	// limit and pace are in calls a second, and 0 while calls are not paced.
	limit, pace float64
	// gain is above 0 during a probe.
	gain                   float64
	probeEvery, sinceProbe int
	// loss is the fraction of calls that were refused in the last round that was not a probe.
	loss float64

	next, pausedUntil time.Time
	calls             int64
	// lastRefused is a call's number, and inRow counts the refused ones that lead up to it.
	lastRefused int64
	inRow       int
	// current counts this round's calls, and sinceRefusal all those since the last round with a refusal.
	current, sinceRefusal callWindow
}

type callWindow struct {
	began            time.Time
	started, refused int
}

func (s callWindow) accepted(now time.Time) float64 {
	return float64(max(s.started-s.refused, 0)) / now.Sub(s.began).Seconds()
}

// wait returns the time until the next call may start.
func (f *rateFinder) wait(now time.Time) time.Duration {
	return max(f.pausedUntil.Sub(now), f.next.Sub(now))
}

// start counts a call and returns its number, or else returns the time to wait before asking again.
func (f *rateFinder) start(now time.Time) (number int64, wait time.Duration) {
	wait = f.wait(now)
	if wait > 0 {
		return 0, wait
	}
	if f.calls == 0 {
		f.current.began, f.sinceRefusal.began = now, now
	} else if now.Sub(f.current.began) >= roundLength {
		f.endRound(now)
	}
	if f.pace > 0 {
		if now.Sub(f.next) > maxTimerLag {
			f.next = now
		}
		f.next = f.next.Add(time.Duration(float64(time.Second) / f.pace))
	}
	f.calls++
	f.current.started++
	f.sinceRefusal.started++
	return f.calls, 0
}

// refuse notes that a call was refused, and that the server asks for none until the given time. Once a pace is known, a
// single refusal delays only its own call, and several in a row pause all calls.
func (f *rateFinder) refuse(number int64, until time.Time) {
	f.current.refused++
	f.sinceRefusal.refused++
	if number != f.lastRefused+1 {
		f.inRow = 0
	}
	f.lastRefused, f.inRow = number, f.inRow+1
	if end := f.current.began.Add(roundLength); f.pace == 0 && f.current.refused >= pauseAfter && end.After(until) {
		until = end // there is no pace to go on at before the round has been measured
	}
	if (f.limit <= minPace || f.inRow >= pauseAfter) && until.After(f.pausedUntil) {
		f.pausedUntil = until
	}
}

func (f *rateFinder) endRound(now time.Time) {
	last, got := f.current, f.current.accepted(now)
	f.current = (callWindow{began: now})
	if last.refused > 0 {
		// A limit that is counted by the minute shows only over all the rounds that used it up.
		got, f.sinceRefusal = max(got, f.sinceRefusal.accepted(now)), f.current
	}
	switch {
	case last.refused == 0 && (f.pace == 0 || got < 0.8*f.pace):
		return // the pace held nothing back, so nothing was learnt
	case got == 0 && f.pace == 0:
		return // an outage is no rate
	case got == 0, f.pace == 0:
		f.limit, f.gain, f.probeEvery, f.loss = got, maxGain, minProbeEvery/2, 0
	case f.gain > 0 && got > f.limit*(1+f.gain/3):
		f.limit, f.gain, f.probeEvery = got, min(2*f.gain, maxGain), minProbeEvery/2
	case f.gain > 0:
		f.limit, f.gain, f.probeEvery, f.sinceProbe = max(f.limit, got), 0, min(2*f.probeEvery, maxProbeEvery), 0
	default:
		f.endSteadyRound(got, min(float64(last.refused)/float64(last.started), 1))
	}
	f.limit = max(f.limit, minPace)
	f.pace = f.limit
	if f.gain > 0 {
		f.pace *= (1 + f.gain) / (1 - min(f.loss, 0.5))
	}
}

func (f *rateFinder) endSteadyRound(got, loss float64) {
	f.loss = loss
	if loss > 0.25 {
		// Such a round may hold a pause and measure too little, so the next probe comes soon.
		f.limit, f.probeEvery, f.sinceProbe = min(f.limit, got), minProbeEvery/2, 0
	} else if loss > 0 {
		f.limit = min(f.limit, (f.limit+got)/2)
	}
	// Refusals that go on at a lower pace may not be about the pace, so they bring the probe forward.
	f.sinceProbe++
	if f.sinceProbe >= f.probeEvery || loss > 0 && f.sinceProbe >= minProbeEvery {
		f.gain = minGain
	}
}
