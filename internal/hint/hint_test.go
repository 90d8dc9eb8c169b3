package hint_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"testing"

	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
)

func elsewhere(c hint.Command) string { return c.String() + " -s evals" }

func TestACommandIsQuotedForAShell(t *testing.T) {
	show := hint.Gavel("show", "latest~1")
	for want, command := range map[string]hint.Command{
		"gavel show latest~1":                  show,
		`gavel show latest~1 'it'\''s; rm' ''`: show.On("it's; rm", ""),
		"gavel show latest~1 --all -o '~/a'":   show.Switch("all").With("o", "~/a"),
		"gavel run --resume=7 --max-cost 2":    hint.Resume(7).With("max-cost", 2),
	} {
		if got := command.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOnlyTypedCommandsAreWorded(t *testing.T) {
	const typed = "`gavel run` is 100%s"
	got := hint.Sayf("%q, %.1f%%: use %s or %s", typed, 2.25, hint.Gavel("run"), hint.Code("a: b")).Words(elsewhere)
	if want := "\"`gavel run` is 100%s\", 2.2%: use `gavel run -s evals` or `a: b`"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnErrorKeepsItsCommandsHoweverItIsWrapped(t *testing.T) {
	inner := problem.Place{File: "a.yaml", Line: 2}.Errorf("%w; see %s", fs.ErrNotExist, hint.Gavel("runs"))
	err := fmt.Errorf("opening: %w", errors.Join(errors.New("case `gavel runs` is wrong"), inner))
	want := "opening: case `gavel runs` is wrong\na.yaml:2: file does not exist; see `gavel runs -s evals`"
	if got := hint.Of(err).Words(elsewhere); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := hint.Of(problem.Errorf("%v", err)).Words(elsewhere); got != want {
		t.Errorf("quoted, and not wrapped: got %s, want %s", got, want)
	}
	if hint.Of(err).String() != err.Error() || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the error has lost its text or its cause: %v", err)
	}
}

func TestAStoredMessageKeepsItsCommands(t *testing.T) {
	stored, _ := json.Marshal(hint.Sayf("Draw with %s, not `gavel prune`.", hint.Gavel("label", "traffic").With("n", 5)))
	var read hint.Message
	err := json.Unmarshal(stored, &read)
	want := "Draw with `gavel label traffic -n 5 -s evals`, not `gavel prune`."
	if got := read.Words(elsewhere); got != want || err != nil {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}

func TestAProblemIsNotCutWithinACommand(t *testing.T) {
	err := problem.Errorf("%s failed; use %s; or wait", hint.Gavel("show", "a; b"), hint.Gavel("runs"))
	cause, fix := problem.Each(err)[0].CauseAndFix()
	if cause.String() != "`gavel show 'a; b'` failed" || fix.Words(elsewhere) != "use `gavel runs -s evals`; or wait" {
		t.Errorf("got the cause %s and the fix %s", cause, fix)
	}
}
