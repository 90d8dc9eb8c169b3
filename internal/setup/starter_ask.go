package setup

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/report"
)

// noJudge is how a user asks for a suite that only code grades.
const noJudge = "none"

// An Interview asks for the choices, a line each, and again after a wrong answer.
type Interview struct {
	In  *bufio.Reader
	Out io.Writer
}

// Target asks how the app is called.
func (v Interview) Target(ctx context.Context, c *Choices) error {
	fmt.Fprintln(v.Out, report.Bold("How is your app called?"))
	for i, kind := range TargetKinds {
		fmt.Fprintf(v.Out, "  %d  %s\n", i+1, kind.Title)
	}
	later := len(TargetKinds) + 1
	fmt.Fprintf(v.Out, "  %d  decide later, and start with sample answers\n", later)
	var n int
	err := v.ask(ctx, "Choose", strconv.Itoa(later), func(answer string) error {
		n = 1 + slices.IndexFunc(TargetKinds, func(k TargetKind) bool { return strings.EqualFold(k.Key, answer) })
		if n == 0 {
			n, _ = strconv.Atoi(answer)
		}
		if n < 1 || n > later {
			return fmt.Errorf("type a number from 1 to %d", later)
		}
		return nil
	})
	if err != nil || n == later {
		return err
	}
	kind := TargetKinds[n-1]
	fmt.Fprintf(v.Out, "\n%s Such as %s\n", report.Bold("Which one?"), kind.Example)
	return v.ask(ctx, kind.Form, "", func(answer string) error {
		c.Kind, c.Target = kind.Key, answer
		return Choices{Dir: c.Dir, Kind: c.Kind, Target: c.Target}.Validate()
	})
}

// Judge asks which model grades.
func (v Interview) Judge(ctx context.Context, c *Choices, proposed Proposal) error {
	reason := fmt.Sprintf("No provider's key is set. Name one, such as %s, or ollama:NAME.", judges[0].Model)
	if proposed.Model != "" {
		reason = fmt.Sprintf("%s is set. With %s, only code grades.", proposed.Key, noJudge)
	}
	fmt.Fprintf(v.Out, "\n%s %s\n", report.Bold("Which model judges the answers?"), reason)
	return v.ask(ctx, "Judge", cmp.Or(proposed.Model, noJudge), func(answer string) error {
		c.SetJudge(answer)
		return c.Validate()
	})
}

// SetJudge takes a model, or "none".
func (c *Choices) SetJudge(answer string) {
	c.Judge = answer
	if strings.EqualFold(answer, noJudge) {
		c.Judge = ""
	}
}

func (v Interview) ask(ctx context.Context, prompt, usual string, take func(answer string) error) error {
	if usual != "" {
		prompt += " [" + usual + "]"
	}
	for {
		fmt.Fprint(v.Out, prompt, ": ")
		var line string
		read := make(chan error, 1)
		go func() { // a read cannot be cancelled, and Ctrl-C must not wait for a line
			var err error
			line, err = v.In.ReadString('\n')
			read <- err
		}()
		var err error
		select {
		case <-ctx.Done():
			err = context.Cause(ctx)
		case err = <-read:
		}
		if err != nil {
			fmt.Fprintln(v.Out)
			return problem.Errorf("no answer was given, and nothing was written; answer the questions, or add --yes")
		}
		if err = take(cmp.Or(strings.TrimSpace(line), usual)); err == nil {
			return nil
		}
		fmt.Fprintln(v.Out, report.Red("✗"), report.Clean(err.Error()))
	}
}
