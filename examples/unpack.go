package examples

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
)

// manifestFile marks a folder as the demo's. It holds the fingerprint of each file as it was unpacked,
// which tells a user's edit from a file that an older Gavel wrote.
const manifestFile = ".gavel-demo.json"

type manifest map[string]string

// Unpack writes the demo to dir, which must be new, empty or written by an earlier call. It brings
// unedited files up to date, and returns the paths of the edited ones, which it leaves alone.
func Unpack(dir string) (edited []string, err error) {
	files, err := fs.Sub(Demo, "shop-support")
	if err == nil {
		edited, err = unpack(files, dir)
	}
	return edited, problem.Place{File: dir}.Wrap(err)
}

func unpack(files fs.FS, dir string) (edited []string, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, problem.Errorf("cannot be made a folder: %w; name another", errors.Unwrap(err))
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	before, err := claim(root)
	if err != nil {
		return nil, err
	}
	now := manifest{}
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		now[name] = eval.Fingerprint(string(data))
		switch found, err := fingerprint(root, name); {
		case err != nil || found == now[name]:
			return err
		case found != "" && found != before[name]:
			edited = append(edited, filepath.Join(dir, name))
			return nil
		}
		return errors.Join(root.MkdirAll(path.Dir(name), 0o777), root.WriteFile(name, data, 0o666))
	})
	if err != nil {
		return nil, err
	}
	return edited, errors.Join(removeDropped(root, before, now), now.write(root))
}

// claim returns the folder's manifest. An empty folder gets one at once, so that an interrupted
// unpacking can be repeated.
func claim(root *os.Root) (manifest, error) {
	m := manifest{}
	if data, err := root.ReadFile(manifestFile); err == nil && json.Unmarshal(data, &m) == nil {
		return m, nil
	}
	entries, err := fs.ReadDir(root.FS(), ".")
	if err != nil {
		return nil, err
	}
	if len(entries) > 0 {
		return nil, errors.New("holds files that are not the demo's; name a new or empty folder")
	}
	return m, m.write(root)
}

// removeDropped removes the unedited files that the demo no longer has, since a glob would find them.
func removeDropped(root *os.Root, before, now manifest) (err error) {
	for name, unpacked := range before {
		if found, _ := fingerprint(root, name); now[name] == "" && found == unpacked {
			err = errors.Join(err, root.Remove(name))
		}
	}
	return err
}

// fingerprint returns "" for a file that does not exist.
func fingerprint(root *os.Root, name string) (string, error) {
	data, err := root.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return eval.Fingerprint(string(data)), err
}

func (m manifest) write(root *os.Root) error {
	data, _ := json.MarshalIndent(m, "", "  ") // texts always encode
	return root.WriteFile(manifestFile, append(data, '\n'), 0o666)
}
