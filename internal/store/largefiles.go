package store

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/media"
)

// SQLite writes a row's bytes twice, a page at a time, while every other write waits. So a large file has an empty
// row, and its bytes lie in a folder beside the database, under their hash.

// largeFile is the size in bytes from which a file is kept in that folder.
const largeFile = 100_000

func (s *Store) isLarge(f *eval.File) bool {
	return s.pool == nil && f.Size >= largeFile && filepath.Base(f.SHA256) == f.SHA256
}

func (s *Store) filesFolder() string { return s.name + "-files" }

// filesLock is shared by those who add a file, and held alone by a pruning.
func (s *Store) filesLock() string { return s.name + "-files.lock" }

func (s *Store) hasLargeFile(f *eval.File) bool {
	info, err := os.Stat(filepath.Join(s.filesFolder(), f.SHA256))
	return err == nil && info.Size() == int64(f.Size)
}

// readLargeFile returns nil for a file that is gone, or that a power cut has damaged.
func (s *Store) readLargeFile(hash string) ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(s.filesFolder(), hash))
	if errors.Is(err, fs.ErrNotExist) || err == nil && media.Hash(data) != hash {
		return nil, nil
	}
	return data, s.fault(err)
}

// keepLargeFile survives a killed process and, like a commit, costs no flush to disk.
func (s *Store) keepLargeFile(hash string, data []byte) error {
	lock, err := lockedfile.OpenFile(s.filesLock(), os.O_RDONLY|os.O_CREATE, 0o666)
	if err != nil {
		return s.fault(err)
	}
	defer lock.Close()
	if err := os.MkdirAll(s.filesFolder(), 0o777); err != nil {
		return s.fault(err)
	}
	temp := filepath.Join(s.filesFolder(), rand.Text())
	if err = os.WriteFile(temp, data, 0o666); err == nil {
		err = os.Rename(temp, filepath.Join(s.filesFolder(), hash))
	}
	if err != nil {
		_ = os.Remove(temp) // a pruning removes it otherwise
		return s.fault(err)
	}
	return s.write(insertFile(hash, []byte{}))
}

// pruneLargeFiles removes those without a row, such as the remains of a killed process.
func (s *Store) pruneLargeFiles(ctx context.Context) error {
	if s.pool != nil || Missing(s.filesFolder()) {
		return nil
	}
	unlock, err := lockedfile.MutexAt(s.filesLock()).Lock()
	if err != nil {
		return s.fault(err)
	}
	defer unlock()
	entries, err := os.ReadDir(s.filesFolder())
	if err != nil {
		return s.fault(err)
	}
	for _, entry := range entries {
		isKept, err := s.row(ctx, selectFile(entry.Name()), new(int))
		if err == nil && !isKept {
			err = s.fault(os.Remove(filepath.Join(s.filesFolder(), entry.Name())))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
