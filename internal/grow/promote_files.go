package grow

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/atomicfile"
	"github.com/gavel-eval/gavel/internal/media"
)

// filesFolder is where a promoted case's files go, unless the project has them already.
const filesFolder = "attachments"

// newFiles holds the bytes of the files that a promotion adds to the project, by their paths.
type newFiles map[string][]byte

// inProject returns a case and its answer, which may be nil, with a path in the project for each of their files.
func (n newFiles) inProject(
	ctx context.Context, from media.Library, c *eval.Case, a *eval.Answer,
) (*eval.Case, *eval.Answer, error) {
	var failed error
	place := func(f *eval.File) {
		f.Data = nil
		if _, err := (media.Library{Dir: from.Dir}).Read(ctx, f); err == nil {
			return
		}
		data, err := from.Read(ctx, f)
		if failed = cmp.Or(failed, err); err == nil {
			f.Path = path.Join(filesFolder, f.SHA256[:12]+"."+cmp.Or(media.Format(f.MediaType), "bin"))
			n[f.Path] = data
		}
	}
	c, a = c.EditFiles(place), a.EditFiles(place)
	return c, a, failed
}

func (n newFiles) write(dir string) error {
	for name, data := range n {
		file := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return err
		}
		if err := atomicfile.WriteBytes(file, data); err != nil {
			return err
		}
	}
	return nil
}
