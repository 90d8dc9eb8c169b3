// Package atomicfile replaces a file whole or not at all.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
)

// WriteBytes is [Write] for data that is at hand.
func WriteBytes(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Write replaces the file at path, or the one that it links to, and keeps its permissions.
func Write(path string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	mode := os.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	temp := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+"."+rand.Text())
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return rename(err, temp, path)
	}
	if err = cmp.Or(write(f), f.Sync(), f.Close()); err == nil {
		err = replace(temp, path)
	}
	if err != nil {
		return errors.Join(rename(err, temp, path), os.Remove(temp))
	}
	return nil
}

// rename makes an error name the user's file, and not the temporary one.
func rename(err error, temp, path string) error {
	if e, ok := errors.AsType[*os.PathError](err); ok && e.Path == temp {
		e.Op, e.Path = "write", path
	}
	return err
}

// Open opens a file for reading so that [Write] can replace it meanwhile. On Windows, only a file that is opened
// and renamed through an [os.Root] allows that.
func Open(path string) (*os.File, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil || runtime.GOOS != "windows" {
		return os.Open(path)
	}
	return os.OpenInRoot(filepath.Dir(target), filepath.Base(target))
}

func replace(temp, path string) error {
	folder, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return os.Rename(temp, path) // a folder may be writable and not readable
	}
	defer folder.Close()
	return folder.Rename(filepath.Base(temp), filepath.Base(path))
}
