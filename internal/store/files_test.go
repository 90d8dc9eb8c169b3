package store

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/media"
)

func TestAFileIsKeptOnceAndForAsLongAsItIsUsed(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s, ctx := open(t, location), t.Context()
		file := func(content string) eval.File { return media.Describe("", []byte("\x00\xff"+content)) }
		shared, old, traced := file("shared"), file("old"), file("traced")
		for i, files := range [][]eval.File{{shared, old}, {shared}} {
			run := must(s.CreateRun(ctx, header("shop", fmt.Sprint("u", i), 10-i, "a")))
			made := trial("a", "yes", eval.Pass)
			made.Answer.Attachments = files
			check(run.KeepFiles(media.Library{}, made))
			check(run.Save(made))
		}
		check(s.Traffic("shop").KeepFiles(media.Library{}, time.Now().AddDate(0, 0, -10), []*eval.File{&traced}))
		same(t, "files", count(t, s, "files"), 3)

		must(s.Prune(ctx, Pruning{Before: time.Now().AddDate(0, 0, -1), Keep: 1}))
		same(t, "files after pruning", count(t, s, "files"), 1)
		same(t, "the shared file", must(s.File(ctx, shared.SHA256)), shared.Data)
	})
}

func TestALargeFileLiesBesideTheDatabaseUntilItIsPruned(t *testing.T) {
	s, ctx := open(t, filepath.Join(t.TempDir(), "gavel.db")), t.Context()
	photo := media.Describe("", []byte(strings.Repeat("x", largeFile)))
	path := filepath.Join(s.filesFolder(), photo.SHA256)
	keep := func(daysAgo int) {
		check(s.Traffic("shop").KeepFiles(media.Library{}, time.Now().AddDate(0, 0, -daysAgo), []*eval.File{&photo}))
	}
	keep(10)
	same(t, "the file", must(s.File(ctx, photo.SHA256)), photo.Data)

	check(os.Truncate(path, 10))
	same(t, "a damaged file is missing", must(s.File(ctx, photo.SHA256)) == nil, true)
	keep(5)
	must(s.Prune(ctx, Pruning{Before: time.Now().AddDate(0, 0, -7)}))
	same(t, "the file, kept again and still in use", must(s.File(ctx, photo.SHA256)), photo.Data)

	must(s.Prune(ctx, Pruning{Before: time.Now().AddDate(0, 0, -1)}))
	same(t, "files after pruning", len(must(os.ReadDir(s.filesFolder()))), 0)
}
