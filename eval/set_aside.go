package eval

import (
	"fmt"
	"strings"
)

// UnusedLabels counts the labels of one criterion that the suite can no longer read as they were meant.
type UnusedLabels struct {
	Criterion string `json:"criterion"`
	Labels    int    `json:"labels"`
	// Rescaled is set where the criterion is still there, and lacks the labels' levels.
	Rescaled bool `json:"rescaled,omitempty"`
	// Builtin is set where the name is that of a built-in criterion which the suite does not use.
	Builtin bool `json:"builtin,omitempty"`
	// Place is the first one's file and line, and Nearest the suite's criterion of a similar name.
	Place   string `json:"place"`
	Nearest string `json:"nearest,omitempty"`
}

// SetAside lists the labels that count nowhere, by criterion. They stay in their files.
type SetAside []UnusedLabels

// String says what was set aside and how to carry it over, or returns "".
func (s SetAside) String() string {
	var causes []string
	var total int
	var gone, builtin, rescaled bool
	for _, u := range s {
		cause := "which is no criterion of the suite"
		if u.Rescaled {
			cause = "whose scale has changed"
		} else if u.Nearest != "" {
			cause += fmt.Sprintf("; did you mean %q?", u.Nearest)
		}
		causes = append(causes, fmt.Sprintf("%d of %q (from %s), %s", u.Labels, u.Criterion, u.Place, cause))
		total += u.Labels
		gone, builtin, rescaled = gone || !u.Rescaled, builtin || u.Builtin, rescaled || u.Rescaled
	}
	if total == 0 {
		return ""
	}
	message := "Labels are set aside: " + strings.Join(causes, "; ")
	if !strings.HasSuffix(message, "?") {
		message += "."
	}
	if gone {
		message += " If a criterion was renamed, carry its labels over: write the new name as their criterion" +
			" in the label files and samples."
	}
	if builtin {
		message += " To use a built-in criterion, list it under criteria."
	}
	if rescaled {
		message += " Levels of an earlier scale must be labelled again."
	}
	return message
}
