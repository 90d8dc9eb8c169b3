package store

import (
	"fmt"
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
