package dataset

import (
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/text/encoding"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/problem"
)

const maxCached = 64 << 20

// documents reads context_documents, each once, and only from under dir.
type documents struct {
	dir string

	mu     sync.Mutex
	cache  map[string]string
	cached int
}

func newDocuments(suiteDir, dir string) (*documents, error) {
	d := &documents{dir: filepath.Clean(config.Under(suiteDir, dir)), cache: map[string]string{}}
	if info, err := os.Stat(d.dir); dir != "" && (err != nil || !info.IsDir()) {
		return nil, problem.Errorf("documents_dir %q is not a folder; give its path relative to the suite file", dir)
	}
	return d, nil
}

func (d *documents) get(names []string) ([]eval.Document, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	docs, size := make([]eval.Document, len(names)), 0
	for i, name := range names {
		id := path.Clean(strings.ReplaceAll(name, `\`, "/"))
		text, ok := d.cache[id]
		if !ok {
			var err error
			text, err = d.read(filepath.FromSlash(id))
			if err != nil {
				return nil, fmt.Errorf("%q %w", name, err)
			}
			d.cached += len(text)
			if d.cached > maxCached {
				clear(d.cache)
				d.cached = len(text)
			}
			d.cache[strings.Clone(id)] = text
		}
		size += len(text)
		if size > MaxCaseSize {
			return nil, fmt.Errorf("together they are larger than the limit of %d MB; name fewer", MaxCaseSize>>20)
		}
		docs[i] = eval.Document{ID: id, Text: text}
	}
	return docs, nil
}

func (d *documents) read(name string) (string, error) {
	unreadable := func(err error) error {
		return fmt.Errorf("cannot be read: %w; it must be a file under documents_dir, which is %q", cause(err), d.dir)
	}
	// A row may come from a log or another team, and must not send .env or a key to a model.
	if filepath.IsLocal(name) && name != "." && strings.Contains("/"+filepath.ToSlash(name), "/.") {
		return "", fmt.Errorf("is hidden, and such files may hold secrets; rename it, or set documents_dir to its folder")
	}
	root, err := os.OpenRoot(d.dir)
	if err != nil {
		return "", unreadable(err)
	}
	defer root.Close()
	// Opening a named pipe would block.
	if info, err := root.Stat(name); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("is not a file; name a text file under documents_dir, which is %q", d.dir)
	}
	f, err := root.Open(name)
	if err != nil {
		return "", unreadable(err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxCaseSize+1))
	if err != nil {
		return "", unreadable(err)
	}
	if len(data) > MaxCaseSize {
		return "", fmt.Errorf("is larger than the limit of %d MB; split it", MaxCaseSize>>20)
	}
	data, err = io.ReadAll(decodeText(strings.NewReader(string(data)), encoding.Nop))
	if err != nil || !isText(string(data)) {
		return "", fmt.Errorf("is not UTF-8 text; save it as plain text in UTF-8")
	}
	// The same text, and so the same derived id, in every checkout.
	return strings.ReplaceAll(string(data), "\r\n", "\n"), nil
}
