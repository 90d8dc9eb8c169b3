package prompt

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/internal/atomicfile"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/target"
	"github.com/gavel-eval/gavel/internal/text"
)

// examplesFile stands in for the original where the suite has none.
const examplesFile = "examples.jsonl"

// A file is a part of the prompt that has changed.
type file struct {
	// key is the target's setting, and original its value, or a name for a part that has no file yet.
	key, original string
	// data is empty where the part is gone.
	data []byte
}

// write puts the winner's parts beside the originals, and notes the settings that use them.
func (s *study) write(winner *candidate) error {
	files := s.changedFiles(winner.prompt())
	number, err := s.freeNumber(files)
	if err != nil {
		return err
	}
	for _, f := range files {
		if len(f.data) == 0 {
			s.result.Variant[f.key] = ""
			continue
		}
		name := improvedName(f.original, number)
		path := config.Under(s.suite.Dir, name)
		if err := atomicfile.WriteBytes(path, f.data); err != nil {
			return err
		}
		s.result.Variant[f.key], s.result.Files = name, append(s.result.Files, path)
	}
	return nil
}

func (s *study) changedFiles(now target.Prompt) (files []file) {
	was, cfg := s.suite.Prompt(), s.suite.Target
	if now.System != was.System {
		files = append(files, file{"system_file", cmp.Or(cfg.SystemFile, "system.txt"), []byte(now.System)})
	}
	if now.Template != was.Template {
		files = append(files, file{"prompt_file", cmp.Or(cfg.PromptFile, "prompt.txt"), []byte(now.Template)})
	}
	f := file{key: "examples_file", original: cmp.Or(cfg.ExamplesFile, examplesFile)}
	f.data = target.MarshalExamples(f.original, now.Examples)
	if !bytes.Equal(f.data, target.MarshalExamples(f.original, was.Examples)) {
		if len(now.Examples) == 0 {
			f.data = nil
		}
		files = append(files, f)
	}
	return files
}

// freeNumber returns the first number with which no file is replaced by another text. An earlier search's file is the
// user's too, who may have edited it or may be using it.
func (s *study) freeNumber(files []file) (int, error) {
	for number := 1; ; number++ {
		isFree := true
		for _, f := range files {
			held, err := os.ReadFile(config.Under(s.suite.Dir, improvedName(f.original, number)))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return 0, err
			}
			isFree = isFree && (err != nil || bytes.Equal(held, f.data))
		}
		if isFree {
			return number, nil
		}
	}
}

var improvedMark = text.Pattern(`\.improved(-\d+)?$`)

// improvedName returns NAME.improved.EXT for the number 1, and NAME.improved-2.EXT and so on for the others.
func improvedName(original string, number int) string {
	ext := filepath.Ext(original)
	if improvedMark().MatchString(ext) {
		ext = ""
	}
	name := improvedMark().ReplaceAllString(strings.TrimSuffix(original, ext), "") + ".improved"
	if number > 1 {
		name += "-" + strconv.Itoa(number)
	}
	return name + ext
}
