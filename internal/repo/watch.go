package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

// debounce is how long an editor gets to finish saving.
const debounce = 30 * time.Millisecond

// lastWrites is how long after the work has ended its own writes may still be reported.
const lastWrites = time.Second / 2

// A Watcher tells of changes to the source files under a folder.
type Watcher struct {
	events *fsnotify.Watcher
	// rounds counts the rounds of work, and streaks those in a row during which each file changed.
	rounds  int
	streaks map[string]int
	// outputs holds the files that were once taken for the work's own.
	outputs map[string]bool
	// saved holds the files that have changed while no work was going on, which only a person does.
	saved   map[string]bool
	ignored []string
}

// NewWatcher watches the repository around dir, or else dir. The caller must close it.
func NewWatcher(dir string, ignored []string) (*Watcher, error) {
	events, err := fsnotify.NewBufferedWatcher(4096)
	if err != nil {
		return nil, err
	}
	w := &Watcher{events: events, streaks: map[string]int{}, outputs: map[string]bool{}, saved: map[string]bool{}}
	for _, path := range ignored {
		path, _ = filepath.Abs(path)
		w.ignored = append(w.ignored, path)
	}
	dir, _ = filepath.Abs(dir) // without a working folder, watching fails below
	if err := w.add(cmp.Or(Root(dir), dir)); err != nil {
		return nil, errors.Join(fmt.Errorf("the files cannot be watched: %w", err), w.Close())
	}
	return w, nil
}

// Close ends the watch.
func (w *Watcher) Close() error { return w.events.Close() }

func (w *Watcher) add(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
			return nil //nolint:nilerr // what cannot be read is no source
		case path != root && !isSource(path):
			return filepath.SkipDir
		}
		return w.events.Add(path)
	})
}

// isSource leaves out hidden files, installed packages, caches, logs and editors' copies.
func isSource(path string) bool {
	name := filepath.Base(path)
	isAside := strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || strings.HasSuffix(name, "~")
	return !isAside && !slices.Contains([]string{"node_modules", "venv", "__pycache__", "vendor"}, name) &&
		!slices.Contains([]string{".log", ".pyc", ".swp", ".tmp", ".db", ".db-wal", ".db-shm", ".sqlite"}, filepath.Ext(name))
}

// IsCode reports whether a file's name says that it holds a script or a program's source.
func IsCode(path string) bool {
	return slices.Contains(
		[]string{".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".go", ".rb", ".php", ".sh", ".java"},
		filepath.Ext(path),
	)
}

// Changed returns the files that changed while the work last ran. Call it once after each round of work.
//
// The work may write files of its own, which must not trigger it again and again. So a file that changes in each of
// several rounds in a row is returned apart, as a likely output.
func (w *Watcher) Changed(ctx context.Context) (changed, outputs []string) {
	w.rounds++
	during := w.gather(ctx, time.After(debounce))
	maps.DeleteFunc(w.streaks, func(path string, _ int) bool { return !slices.Contains(during, path) })
	for _, path := range during {
		w.streaks[path]++
		if w.streaks[path] >= w.streakOfOutput(path) {
			w.outputs[path], outputs = true, append(outputs, path)
		} else {
			changed = append(changed, path)
		}
	}
	return changed, outputs
}

// streakOfOutput returns the number of rounds in a row after which a file is a likely output.
func (w *Watcher) streakOfOutput(path string) int {
	const sinceTheStart, anyFile, likelySource = 2, 3, 6
	switch {
	case IsCode(path) || w.saved[path]:
		return likelySource
	case w.outputs[path]:
		return 1
	case w.streaks[path] == w.rounds:
		return sinceTheStart
	}
	return anyFile
}

// Wait returns the next files that change.
func (w *Watcher) Wait(ctx context.Context) (changed []string, err error) {
	began := time.Now()
	for len(changed) == 0 {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case err := <-w.events.Errors:
			return nil, fmt.Errorf("the files cannot be watched: %w", err)
		case event := <-w.events.Events:
			changed = w.note(w.gather(ctx, time.After(debounce)), event)
		}
	}
	for _, path := range changed {
		w.saved[path] = w.saved[path] || time.Since(began) > lastWrites
	}
	return changed, nil
}

func (w *Watcher) gather(ctx context.Context, until <-chan time.Time) (changed []string) {
	for {
		select {
		case event := <-w.events.Events:
			changed = w.note(changed, event)
		case <-until:
			return changed
		case <-ctx.Done():
			return nil
		}
	}
}

func (w *Watcher) note(changed []string, event fsnotify.Event) []string {
	path := event.Name
	if event.Op == fsnotify.Chmod || !isSource(path) || slices.Contains(w.ignored, path) ||
		slices.Contains(changed, path) {
		return changed
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		_ = w.add(path) // one that cannot be watched leaves the others as they are
		return changed
	} else if err != nil && event.Has(fsnotify.Create) { // a temporary file, which is gone already
		return changed
	}
	return append(changed, path)
}
