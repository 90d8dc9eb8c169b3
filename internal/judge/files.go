package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/provider"
	"github.com/gavel-eval/gavel/internal/media"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/script"
	"github.com/gavel-eval/gavel/internal/text"
)

// fileBlocks gives each file a block, whose tag says whose it is.
func fileBlocks(owner string, files []eval.File) (blocks []block) {
	for _, f := range files {
		blocks = append(blocks, block{tag: owner + "_attachment", file: &f})
	}
	return blocks
}

// ownerOf returns the word for whoever sent the files of a message with this role.
func ownerOf(role string) string {
	return cmp.Or(map[string]string{eval.Assistant: "app", eval.Tool: eval.Tool}[role], eval.User)
}

// onlyFiles returns the files' blocks, at any depth.
func onlyFiles(blocks []block) (files []block) {
	for _, b := range blocks {
		if b.file != nil {
			files = append(files, b)
		}
		files = append(files, onlyFiles(b.inner)...)
	}
	return files
}

// present words the files' blocks, in place, and takes out of them what the judge is not to see. c may be nil.
func (c *Criterion) present(blocks []block) []block {
	for i := range blocks {
		b := &blocks[i]
		c.present(b.inner)
		if b.file == nil {
			continue
		}
		b.text = string(media.KindOf(b.file.MediaType))
		if c != nil && c.cfg.ShowFileNames {
			b.id = b.file.Name
		} else {
			b.file.Name = "" // a PDF is sent with a name
		}
		if !c.SeesFiles() {
			b.text, b.file = b.text+", which is not shown: judge the words alone", nil
		}
	}
	return blocks
}

// SeesFiles reports whether the judge is shown the files of a trial. A nil criterion is the overall preference.
func (c *Criterion) SeesFiles() bool { return c == nil || c.cfg.WordsOnly == nil || !*c.cfg.WordsOnly }

// A placed is a file with the length that the prompt had when its turn came.
type placed struct {
	file   *eval.File
	offset int
}

// placeFiles returns the files as a message has them, each at its block.
func placeFiles(prompt string, all []placed) (files []eval.File) {
	for _, p := range all {
		f := *p.file
		f.LinesAfter = 1 + strings.Count(prompt[p.offset:], "\n")
		files = append(files, f)
	}
	return files
}

func hashesOf(files []eval.File) (hashes []string) {
	for _, f := range files {
		hashes = append(hashes, f.SHA256)
	}
	return hashes
}

// withFiles puts a trial's files before a prompt of the user's own.
func (c *Criterion) withFiles(prompt string, k *eval.Case, a *eval.Answer) (string, []eval.File) {
	if !k.HasFiles() && !a.HasFiles() {
		return prompt, nil
	}
	return render(c.present(onlyFiles(trialBlocks(k, nil, false, a))), prompt)
}

// absentFile returns a sentence about the first file that the judge needs and that has no bytes, or "".
func (c *Criterion) absentFile(k *eval.Case, answers ...*eval.Answer) string {
	if !c.SeesFiles() {
		return ""
	}
	for _, f := range eval.Files(k, answers...) {
		if why := media.WhyUnavailable(f); why != "" {
			return fmt.Sprintf("Not judged, since the judge could not be shown a file that the criterion needs: the %s %s. "+
				"If the criterion is about the words alone, give it words_only: true.", media.KindOf(f.MediaType), why)
		}
	}
	return ""
}

// noteUnseen adds to a grade's explanation what its judge was not shown.
func (c *Criterion) noteUnseen(grade eval.Grade, k *eval.Case, answers ...*eval.Answer) eval.Grade {
	if c.SeesFiles() || grade.Outcome == eval.Error {
		return grade
	}
	if n := len(eval.Files(k, answers...)); n > 0 {
		note := fmt.Sprintf(" (The judge read the words alone, and did not see %s.)", text.Count(n, "attached file"))
		grade.Explanation = strings.TrimSpace(grade.Explanation + note)
	}
	return grade
}

// CheckFiles refuses a judge that cannot be shown the files of a case, or of its recorded answer, which may be nil.
func (c *Criterion) CheckFiles(judges []Config, k *eval.Case, a *eval.Answer) error {
	if !c.SeesFiles() || !k.HasFiles() && !a.HasFiles() {
		return nil
	}
	var files []eval.File
	for _, f := range eval.Files(k, a) {
		if media.WhyUnavailable(f) == "" {
			files = append(files, *f)
		}
	}
	for _, member := range judges {
		// A cheaper judge of a cascade that cannot take a file leaves the answer to the next.
		if err := member.Last().CheckFiles(files); err != nil {
			return problem.Errorf("the judge of %s %w. If %[1]s is about the words alone, give it words_only: true",
				c.info.Name, err)
		}
	}
	return nil
}

// CheckFiles says why a judge, or a simulated user, could not be shown these files. Whether a Python or Node
// function takes any shows only when it is loaded: see [Config.GetsFiles].
func (c Config) CheckFiles(files []eval.File) error {
	switch {
	case len(files) == 0:
		return nil
	case c.Classifier != "" || c.Func != nil || c.Kind() == script.Command:
		return errReadsText
	case c.isFunction():
		return nil
	}
	if err := c.Media().Check([]eval.Message{{Role: eval.User, Attachments: files}}); err != nil {
		return fmt.Errorf("(%s) %w", c.Model, err)
	}
	return nil
}

// Media returns what the judge takes, if it is a model.
func (c Config) Media() llm.Media { return provider.Media(c.Last().Config) }

var errReadsText = errors.New(
	"reads text alone, and would not see the files; use a model, or a Python or Node function",
)

// checkAsks refuses a function that has no parameter through which files could reach it.
func (c Config) checkAsks(asks []string) error {
	if c.Kind() == script.Command {
		return fmt.Errorf("%s %w", c.Name(), errReadsText)
	}
	if !slices.Contains(asks, "attachments") && !slices.Contains(asks, "messages") {
		return problem.Errorf("%s would not see the files; give it a parameter named attachments or messages, "+
			"or set words_only: true in a criterion that is about the words alone", c.Name())
	}
	return nil
}

// addFiles gives a function the files of a request. The caller must call remove once it has returned.
func (c Config) addFiles(
	ctx context.Context, session *llm.Session, f *script.Function, req *llm.Request, args script.Args,
) (remove func(), err error) {
	args["attachments"] = []media.Copy{}
	if !req.HasFiles() {
		return func() {}, nil
	}
	asks, err := f.Start(ctx)
	if err = cmp.Or(err, c.checkAsks(asks)); err != nil {
		return nil, err
	}
	if req, err = req.WithData(ctx, session.Files); err != nil {
		return nil, err
	}
	var files []eval.File
	var messages []map[string]any
	for _, m := range append([]eval.Message{{Role: eval.System, Content: req.System}}, req.Messages...) {
		files = append(files, m.Attachments...)
		if m.Content != "" && slices.Contains(asks, "messages") {
			messages = append(messages, map[string]any{"role": m.Role, "content": media.ChatContent(m.Content, m.Attachments)})
		}
	}
	args["messages"] = messages
	args["attachments"], remove, err = media.Copies(files)
	return remove, err
}

// Files returns those that a judge would be sent about an answer, for estimates.
func (c *Criterion) Files(k *eval.Case, a *eval.Answer) []*eval.File {
	if !c.SeesFiles() {
		return nil
	}
	return eval.Files(k, a)
}
