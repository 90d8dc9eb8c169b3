package report

import (
	"fmt"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/summary"
)

// knownMark words a case's known_failure, or is "".
func knownMark(c *summary.Case) string {
	switch k := c.KnownFailure; {
	case k == nil:
		return ""
	case k.Reason == "":
		return fmt.Sprintf("Known until %s. ", k.Until)
	default:
		return fmt.Sprintf("Known until %s (%s). ", k.Until, ClipLine(k.Reason, 80))
	}
}

// recheckLabel says what the further trials of a newly broken case show, or is "" if it had none.
func recheckLabel(end *eval.End, id string) string {
	if end == nil {
		return ""
	}
	n := end.Rechecks[id]
	switch tries := n.Pass + n.Fail + n.Unresolved; {
	case tries == 0:
		return ""
	case n.Pass > 0:
		return fmt.Sprintf("flaky: passed %d of %d more tries", n.Pass, tries)
	case n.Fail > 0:
		return fmt.Sprintf("regression: failed %d of %d more tries", n.Fail, tries)
	default:
		return fmt.Sprintf("%d more tries gave no verdict", tries)
	}
}
