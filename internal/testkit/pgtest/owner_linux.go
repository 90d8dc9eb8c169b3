package pgtest

import (
	"os"
	"syscall"
)

// unprivileged gives dir to another user if this one is root, as whom PostgreSQL refuses to run.
// The server ends with this process, even if a test panics.
func unprivileged(dir string) (*syscall.SysProcAttr, error) {
	const nobody = 65534
	attributes := &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() != 0 {
		return attributes, nil
	}
	attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	return attributes, os.Chown(dir, nobody, nobody)
}
