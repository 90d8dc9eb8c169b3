package trace

import (
	"crypto/rand"
	"encoding/hex"
	"strings"
)

// The id of a trial's trace has three parts: a mark, the inbox that waits for it, and the seven random bytes that
// samplers expect at the end. So any process can tell it from production's traces, and knows where it belongs.
const (
	testMark                = "676176656c" // "gavel"
	inboxBytes, randomBytes = 4, 7
	spanBytes               = 8
)

func randomHex(bytes int) string {
	id := make([]byte, bytes)
	_, _ = rand.Read(id) // it never fails
	return hex.EncodeToString(id)
}

// inboxOf returns the inbox that a trace is for, or "" if the trace is no trial's.
func inboxOf(traceID string) string {
	rest, isTest := strings.CutPrefix(traceID, testMark)
	if !isTest || len(rest) != 2*(inboxBytes+randomBytes) {
		return ""
	}
	return rest[:2*inboxBytes]
}

// IsTest reports whether the span belongs to a trial, and so is not production traffic.
func (s *Span) IsTest() bool { return inboxOf(s.Trace) != "" }
