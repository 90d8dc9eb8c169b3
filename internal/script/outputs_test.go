//go:build unix

package script

import (
	"os/exec"
	"testing"
	"time"
)

// A stalled writer stands for a machine that is too busy to read at once.
type stalled struct{ size int }

func (s *stalled) Write(p []byte) (int, error) {
	if s.size == 0 {
		time.Sleep(3 * outputGrace)
	}
	s.size += len(p)
	return len(p), nil
}

func TestOutputIsWholeWhenReadLate(t *testing.T) {
	for name, script := range map[string]string{
		"alone":        "printf a; sleep 0.1; printf bc",
		"with a child": "sleep 60 & printf a; sleep 0.1; printf bc",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var out outputs
			cmd, stdout := exec.Command("/bin/sh", "-c", script), new(stalled)
			if err := out.connect(cmd, stdout, new(tail)); err != nil {
				t.Fatal(err)
			}
			kill, err := startTree(cmd)
			out.started()
			if err != nil {
				t.Fatal(err)
			}
			if err := cmd.Wait(); err != nil {
				t.Fatal(err)
			}
			out.drain(kill)
			if stdout.size != 3 {
				t.Errorf("read %d bytes of 3", stdout.size)
			}
		})
	}
}
