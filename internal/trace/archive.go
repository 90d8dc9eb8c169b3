package trace

import (
	"fmt"
	"os"
	"strconv"

	"github.com/segmentio/encoding/json"
)

// An archive keeps the traces of finished turns in a temporary file, since a span may yet come for any of them and
// memory must not grow with the run. It is not safe for concurrent use.
type archive struct {
	file       *os.File
	isUnlinked bool
	size       int64
	// places finds a trace by the random part of its id.
	places map[uint64]place
	buffer []byte
}

type place struct{ offset, length int64 }

func newArchive() (*archive, error) {
	file, err := os.CreateTemp("", "gavel-traces-")
	if err != nil {
		return nil, archiveError(err)
	}
	// Where an open file can be removed, not even a kill leaves it behind.
	return &archive{file: file, isUnlinked: os.Remove(file.Name()) == nil, places: map[uint64]place{}}, nil
}

func archiveError(err error) error {
	return fmt.Errorf("the traces cannot be kept in a temporary file: %w; make room, or set TMPDIR", err)
}

func keyOf(traceID string) uint64 {
	key, _ := strconv.ParseUint(traceID[max(0, len(traceID)-2*randomBytes):], 16, 64) // 0 is as good as unknown
	return key
}

func (a *archive) save(id string, t *Trace) (err error) {
	a.buffer, err = json.Append(a.buffer[:0], t, 0)
	if err == nil {
		_, err = a.file.WriteAt(a.buffer, a.size)
	}
	if err != nil {
		return archiveError(err)
	}
	a.places[keyOf(id)] = place{a.size, int64(len(a.buffer))}
	a.size += int64(len(a.buffer))
	return nil
}

// load returns nil for a trace that was never saved.
func (a *archive) load(id string) (t *Trace, err error) {
	at, isSaved := a.places[keyOf(id)]
	if !isSaved {
		return nil, nil
	}
	encoded := make([]byte, at.length)
	if _, err = a.file.ReadAt(encoded, at.offset); err == nil {
		err = json.Unmarshal(encoded, &t)
	}
	if err != nil {
		return nil, archiveError(err)
	}
	return t, nil
}

func (a *archive) close() error {
	if err := a.file.Close(); err != nil || a.isUnlinked {
		return err
	}
	return os.Remove(a.file.Name())
}
