//go:build unix

package script

import (
	"crypto/rand"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// startTree starts cmd in a process group of its own, and returns what kills the group.
func startTree(cmd *exec.Cmd) (kill func(), err error) {
	r, err := sharedReaper()
	if err != nil {
		return nil, fmt.Errorf("no watchdog for its processes: %w", err)
	}
	cmd.Env, cmd.SysProcAttr = append(cmd.Environ(), r.mark), &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	group := -cmd.Process.Pid
	r.watch(group, true)
	return func() {
		_ = syscall.Kill(group, syscall.SIGKILL) // the group may be empty by now
		r.watch(group, false)
	}, nil
}

// A reaper is a small process that is told which groups are alive, and kills them when its input
// closes. The kernel closes that however Gavel ends, SIGKILL included.
type reaper struct {
	mu     sync.Mutex
	input  io.Writer
	groups []string
	// mark is a variable that all descendants inherit. Where there is /proc, it finds those that left their group.
	mark string
}

const reaperScript = `while read -r line; do groups=$line; done
for g in $groups; do kill -s KILL -- "$g"; done
for f in $(grep -lsF -- "$1" /proc/[0-9]*/environ); do f=${f#/proc/}; kill -s KILL "${f%/*}"; done`

var sharedReaper = sync.OnceValues(func() (*reaper, error) {
	mark := "GAVEL_PARENT_" + rand.Text() + "=1"
	cmd := exec.Command("/bin/sh", "-c", reaperScript, "gavel-reaper", mark)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", []string{}, &syscall.SysProcAttr{Setpgid: true}
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &reaper{input: input, mark: mark}, cmd.Start()
})

func (r *reaper) watch(group int, alive bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	id := strconv.Itoa(group)
	r.groups = slices.DeleteFunc(r.groups, func(g string) bool { return g == id })
	if alive {
		r.groups = append(r.groups, id)
	}
	_, _ = io.WriteString(r.input, strings.Join(r.groups, " ")+"\n") // if someone killed it, calls still work
}
