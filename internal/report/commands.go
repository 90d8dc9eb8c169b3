package report

import (
	"strings"

	"github.com/gavel-eval/gavel/internal/text"
)

var (
	bareCommand = text.Pattern("`gavel [a-z][^`]*`")
	// needsNoSuite matches a command that names its suite or store already, or that takes none.
	needsNoSuite = text.Pattern(`^(init|demo|help|schema)\b| (-s|--suite|--db|--help)\b`)
)

// WithCommands passes each command that a message suggests through command, which knows the suite and the store.
func WithCommands(message string, command func(args string) string) string {
	return bareCommand().ReplaceAllStringFunc(message, func(quoted string) string {
		args := strings.TrimPrefix(strings.Trim(quoted, "`"), "gavel ")
		if needsNoSuite().MatchString(args) {
			return quoted
		}
		return "`" + command(args) + "`"
	})
}
