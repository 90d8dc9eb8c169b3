package facts_test

import (
	"testing"
	"unicode/utf8"

	"github.com/gavel-eval/gavel/internal/facts"
)

// Entities are whole characters of the text, in order, and never overlap.
func FuzzFind(f *testing.F) {
	for _, text := range []string{
		"1\u202f299,50\u00a0€, CHF 1'299.50 or $.99", "10–20 € for 1.5 million of ٣٠ and ３０", "1. Pack it [2].\n2) ORD-48213, v1.2.3",
		"20 May 2024, 05/06/2024, 2024-05-20T14:00:00Z, 2 pm, 20. mája", "jana@mail.example.org (https://example.org/a_(b)?c=1), www.example.org.",
		"+49 30 23125042, 4111 1111 1111 1111, DE89 3704 0044 0532 0130 00", "192.0.2.1 and 2001:db8::1", "1\u200b2 \xff3",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		done := 0
		for e := range facts.Find(text) {
			if e.Start < done || e.End <= e.Start || e.Text != text[e.Start:e.End] ||
				utf8.ValidString(text) && !utf8.ValidString(e.Text) {
				t.Fatalf("%q: %+v follows byte %d", text, e, done)
			}
			done = e.End
		}
	})
}
