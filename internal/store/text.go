package store

import (
	"strings"
	"unicode/utf8"

	"github.com/gavel-eval/gavel/eval"
)

// storable replaces what PostgreSQL's text cannot hold: NUL by its symbol, and each invalid byte as
// JSON does. Records are JSON, which escapes NUL, so users' texts keep theirs.
func storable(text string) string {
	if utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 {
		return text
	}
	return strings.ReplaceAll(string([]rune(text)), "\x00", "␀")
}

// key returns a name from users' data in a form that fits an index. A key is its own key.
func key(name string) string {
	const longest = 256
	name = storable(name)
	if len(name) <= longest {
		return name
	}
	return strings.ToValidUTF8(name[:longest-32], "") + "~" + eval.Fingerprint(name)
}
