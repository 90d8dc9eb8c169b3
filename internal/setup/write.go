package setup

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
)

// WriteNew writes all the files or, if one is there already, none.
func WriteNew(dir string, files map[string]string) (written []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir, name)
		var f *os.File
		err = os.MkdirAll(filepath.Dir(path), 0o777)
		if err == nil {
			f, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		}
		if err == nil {
			written = append(written, path)
			_, err = f.WriteString(files[name])
			err = errors.Join(err, f.Close())
		}
		if err != nil {
			for _, path := range written {
				err = errors.Join(err, os.Remove(path))
			}
			return nil, problem.Errorf(
				"nothing was written: %w; name another folder, as in %s",
				err,
				hint.Gavel("init", "evals"),
			)
		}
	}
	return written, nil
}
