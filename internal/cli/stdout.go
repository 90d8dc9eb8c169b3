package cli

import (
	"io"
	"sync/atomic"
)

// A watchedWriter remembers a failed write, so that no command exits 0 with its output lost.
type watchedWriter struct {
	w      io.Writer
	isUsed atomic.Bool
	fault  atomic.Pointer[error]
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	w.isUsed.Store(true)
	n, err := w.w.Write(p)
	if err != nil {
		w.fault.Store(&err)
	}
	return n, err
}

func (w *watchedWriter) err() error {
	if err := w.fault.Load(); err != nil {
		return *err
	}
	return nil
}
