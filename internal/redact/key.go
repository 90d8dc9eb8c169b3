package redact

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/gavel-eval/gavel/internal/problem"
)

// keyVariable holds the key where several machines must give the same stand-ins.
const keyVariable = "GAVEL_REDACT_KEY"

const minKey = 16

// LoadKey returns the key in keyVariable, or else the one in a folder, which it makes at random on first
// use. Whoever has the key can test a guess against a stand-in, so it is never in the store or in git.
func LoadKey(folder func() (string, error), getenv func(string) string) (key []byte, err error) {
	if given := getenv(keyVariable); len(given) >= minKey {
		return []byte(given), nil
	} else if given != "" {
		return nil, problem.Errorf(
			"%s is short enough to guess; set it to at least %d random characters",
			keyVariable,
			minKey,
		)
	}
	dir, err := folder()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, "redact.key")
	key, err = keyIn(path)
	if err != nil {
		return nil, problem.Place{File: path}.Errorf("%w; make it usable, or set %s", err, keyVariable)
	}
	return key, nil
}

func keyIn(path string) (key []byte, err error) {
	file, err := lockedfile.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	data, err := io.ReadAll(file)
	key = bytes.TrimSpace(data)
	switch {
	case err != nil, len(key) >= minKey:
		return key, err
	case len(key) > 0:
		return nil, errors.New("the key is short enough to guess")
	}
	key = []byte(rand.Text())
	_, err = file.Write(key)
	return key, errors.Join(err, file.Sync())
}
