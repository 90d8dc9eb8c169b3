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

// settle is how long an editor gets to finish saving.
const settle = 30 * time.Millisecond

// A Watcher tells of changes to the source files under a folder.
type Watcher struct {
	events *fsnotify.Watcher
	// spells counts the spells of work, and streaks those in a row during which each file changed.
	spells  int
	streaks map[string]int
	outputs map[string]bool
	ignored []string
}

// NewWatcher watches the repository around dir, or else dir. The caller must close it.
func NewWatcher(dir string, ignored []string) (*Watcher, error) {
	events, err := fsnotify.NewBufferedWatcher(4096)
	if err != nil {
		return nil, err
	}
	w := &Watcher{events: events, streaks: map[string]int{}, outputs: map[string]bool{}}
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

// Next returns the files that have changed since the last call, or calls idle and waits for one. Call it after each
// spell of work. A file that changes during the first two spells, or any three in a row, is taken for the work's own
// output. It starts no further spell unless it changes in between.
func (w *Watcher) Next(ctx context.Context, idle func()) ([]string, error) {
	w.spells++
	changed := w.gather(ctx, time.After(settle))
	maps.DeleteFunc(w.streaks, func(path string, _ int) bool { return !slices.Contains(changed, path) })
	changed = slices.DeleteFunc(changed, func(path string) bool {
		w.streaks[path]++
		w.outputs[path] = w.outputs[path] || w.spells > 1 && w.streaks[path] >= min(w.spells, 3)
		return w.outputs[path]
	})
	if len(changed) == 0 {
		idle()
	}
	for len(changed) == 0 {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case err := <-w.events.Errors:
			return nil, fmt.Errorf("the files cannot be watched: %w", err)
		case event := <-w.events.Events:
			changed = w.note(w.gather(ctx, time.After(settle)), event)
		}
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
