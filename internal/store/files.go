package store

import (
	"context"
	"errors"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/media"
)

// filesAtOnce bounds the files that are in memory on their way to the store.
const filesAtOnce = 2

// File returns the bytes that have a hash, or nil.
func (s *Store) File(ctx context.Context, hash string) (data []byte, err error) {
	isKept, err := s.row(ctx, stmt(`SELECT data FROM files WHERE sha256 = $1`, hash), &data)
	if isKept && len(data) == 0 && s.pool == nil {
		return s.readLargeFile(hash)
	}
	return data, err
}

func selectFile(hash string) statement { return stmt(`SELECT 1 FROM files WHERE sha256 = $1`, hash) }

func insertFile(hash string, data []byte) statement {
	return stmt(`INSERT INTO files (sha256, data) VALUES ($1, $2) ON CONFLICT DO NOTHING`, hash, data)
}

// A fileUser is a run, or a day of a suite's traffic.
type fileUser struct {
	run        int64
	suite, day string
}

func (u fileUser) use(f *eval.File) statement {
	return stmt(`INSERT INTO file_uses (sha256, run_id, suite, day) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		f.SHA256, u.run, u.suite, u.day)
}

func (r *Run) fileUser() fileUser { return fileUser{run: r.header.ID, suite: r.header.Suite} }

// KeepFiles stores the files of a trial, which is to be saved next.
func (r *Run) KeepFiles(from media.Library, t *eval.Trial) error {
	return r.store.keepFiles(r.fileUser(), from, eval.Files(t.Case, t.Answer))
}

// KeepFiles stores files for the traffic of a day.
func (t *Traffic) KeepFiles(from media.Library, day time.Time, files []*eval.File) error {
	return t.store.keepFiles(fileUser{suite: t.suite, day: day.UTC().Format(time.DateOnly)}, from, files)
}

func (s *Store) keepFiles(user fileUser, from media.Library, files []*eval.File) error {
	for _, f := range files {
		if media.WhyUnavailable(f) != "" {
			continue
		}
		isUsed, err := s.lookUp(stmt(`SELECT 1 FROM file_uses JOIN files USING (sha256)
			WHERE sha256 = $1 AND run_id = $2 AND suite = $3 AND day = $4`, f.SHA256, user.run, user.suite, user.day), new(int))
		if err == nil && !isUsed {
			err = s.keepFile(user, from, f)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// keepFile records the use first, so that a pruning cannot take a file that was found to be there.
func (s *Store) keepFile(user fileUser, from media.Library, f *eval.File) error {
	if err := s.write(user.use(f)); err != nil {
		return err
	}
	ctx := context.Background()   // what was paid for is saved even while a run is being interrupted
	_ = s.keeping.Acquire(ctx, 1) // only a context can end the wait
	defer s.keeping.Release(1)
	isKept, err := s.lookUp(selectFile(f.SHA256), new(int))
	if err != nil || isKept && (!s.isLarge(f) || s.hasLargeFile(f)) {
		return err
	}
	data, err := from.Read(ctx, f)
	if errors.As(err, new(media.Missing)) { // whoever opens the trial is told
		return nil
	}
	if err != nil {
		return err
	}
	if s.isLarge(f) {
		return s.keepLargeFile(f.SHA256, data)
	}
	return s.write(insertFile(f.SHA256, data))
}

// fileUses keeps those files of an imported trial that the store already has.
func (r *Run) fileUses(t *eval.Trial) (uses []statement) {
	for _, f := range eval.Files(t.Case, t.Answer) {
		if f.SHA256 != "" {
			uses = append(uses, r.fileUser().use(f))
		}
	}
	return uses
}

// pruneFiles removes the files that nothing uses once a suite's traffic before a day is gone, and counts them.
func (s *Store) pruneFiles(ctx context.Context, suite, day string) (n int, err error) {
	const unused = ` FROM files WHERE NOT EXISTS (SELECT 1 FROM file_uses WHERE file_uses.sha256 = files.sha256)`
	err = s.write(stmt(`DELETE FROM file_uses WHERE run_id = 0 AND $1 IN ('', suite) AND day < $2
		OR run_id <> 0 AND run_id NOT IN (SELECT id FROM runs)`, suite, day))
	if err == nil {
		_, err = s.row(ctx, stmt(`SELECT COUNT(*)`+unused), &n)
	}
	if err == nil && n > 0 {
		err = s.write(stmt(`DELETE` + unused))
	}
	if err != nil {
		return n, err
	}
	return n, s.pruneLargeFiles(ctx)
}
