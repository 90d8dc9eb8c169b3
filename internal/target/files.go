package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/provider"
	"github.com/gavel-eval/gavel/internal/media"
	"github.com/gavel-eval/gavel/internal/script"
	"github.com/gavel-eval/gavel/internal/shape"
)

// A fileNeed says where a case has files, and so which inputs can bring them to the app.
type fileNeed uint32

const (
	// withQuestion are the files of the user's last message, and inHistory those of any message before it.
	withQuestion fileNeed = 1 << iota
	inHistory
	// afterQuestion are those of the tools' results with which a case ends.
	afterQuestion
)

// needOf takes a whole case, or one at a turn. The files of earlier turns came with their own turn.
func needOf(c *eval.Case, turn int) (need fileNeed) {
	if !c.HasFiles() {
		return 0
	}
	question := lastQuestion(c.Input)
	if c.IsConversation() {
		question = len(c.Input)
		if script := (eval.Case{UserTurns: c.UserTurns, Simulate: c.Simulate}); script.HasFiles() {
			need = withQuestion
		}
	}
	for i, m := range c.Input {
		switch {
		case len(m.Attachments) == 0:
		case i == question:
			need |= withQuestion
		case i > question:
			need |= afterQuestion
		case turn == 0:
			need |= inHistory
		}
	}
	return need
}

// lacking returns the input that an app must also ask for in order to get every file, or "".
func (need fileNeed) lacking(asks []string) string {
	switch {
	case slices.Contains(asks, "messages"):
		return ""
	case need&afterQuestion != 0, need&inHistory != 0 && !slices.Contains(asks, "history"):
		return "messages"
	case need&withQuestion != 0 && !slices.Contains(asks, "attachments"):
		return "attachments"
	}
	return ""
}

func (c Config) checkGetsFiles(need fileNeed, asks []string) error {
	if input := need.lacking(asks); input != "" {
		return fmt.Errorf("%s would not get the case's files; give it a parameter named %s", c.Name(), input)
	}
	return nil
}

// admitFiles says why the target could not be given a case's files. A function's parameters show only when it is
// loaded, so what it needs is noted until then.
func (s *Spec) admitFiles(c *eval.Case) error {
	need := needOf(c, 0)
	switch {
	case s.model != nil:
		messages := messagesWithFiles(c)
		if messages == nil { // finding what the model takes would cost more than reading the case
			return nil
		}
		if err := s.Media().Check(messages); err != nil {
			return fmt.Errorf("the target (%s) %w", s.config.Model, err)
		}
	case need == 0, s.config.Func != nil:
	case s.config.HTTP != nil:
		if input := need.lacking(s.variables); input != "" {
			return fmt.Errorf(`the app would not get its files; put "{%s}" in the request's body`, input)
		}
	case s.config.Kind() == script.Command && s.config.Stdin != "json":
		return errors.New("the command would not get its files; set stdin: json, and read their paths from attachments")
	default:
		s.fileNeeds.Or(uint32(need))
	}
	return nil
}

// messagesWithFiles returns the messages of a case that may hold files, as its last turn would send them.
func messagesWithFiles(c *eval.Case) []eval.Message {
	if !c.HasFiles() && c.ToolResults == nil {
		return nil
	}
	messages := slices.Clone(c.Input)
	for _, turn := range c.UserTurns {
		messages = append(messages, eval.Message{Role: eval.User, Attachments: turn.Attachments})
	}
	if c.Simulate != nil {
		messages = append(messages, eval.Message{Role: eval.User, Attachments: c.Simulate.Attachments})
	}
	for _, result := range c.ToolResults {
		m := eval.Message{Role: eval.Tool}
		setFixedResult(&m, result)
		messages = append(messages, m)
	}
	return messages
}

// Media returns what the target takes, if it is a model.
func (s *Spec) Media() llm.Media { return provider.Media(s.config.Config) }

// withData returns the case with the bytes of its files, for the time of one call.
func withData(ctx context.Context, files media.Library, c *eval.Case) (_ *eval.Case, err error) {
	return c.EditFiles(func(f *eval.File) {
		if err == nil {
			f.Data, err = files.Read(ctx, f)
		}
	}), err
}

// questionFiles returns the files of the user's last message or, for a hook, all those of a conversation.
func questionFiles(c *eval.Case) (files []eval.File) {
	if c.IsConversation() {
		for f := range c.Files() {
			files = append(files, *f)
		}
	} else if i := lastQuestion(c.Input); i >= 0 {
		files = c.Input[i].Attachments
	}
	return files
}

// A content is a message's text and files. The files are encoded only for an app that asks for the message.
type content struct {
	text  string
	files []eval.File
}

func (c content) MarshalJSON() ([]byte, error) {
	return shape.Marshal(media.ChatContent(c.text, c.files))
}

func contentOf(m eval.Message) any {
	if len(m.Attachments) == 0 {
		return m.Content
	}
	return content{m.Content, m.Attachments}
}

// An upload is a file as a service gets it.
type upload struct {
	Name      string `json:"name"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func uploadsOf(c *eval.Case) []upload {
	uploads := []upload{}
	for _, f := range questionFiles(c) {
		uploads = append(uploads, upload{media.FileName(&f), f.MediaType, f.Data})
	}
	return uploads
}

// callWithCase calls one of the workspace's functions with a case's inputs. Its files are on disk until the attempt
// ends, since an answer may name them.
func (at *attempt) callWithCase(ctx context.Context, name string, c *eval.Case) (script.Result, error) {
	if c.HasFiles() {
		err := at.acquireWorker(ctx, name) // the files wait on disk, and not in memory, for a worker
		if err == nil {
			c, err = withData(ctx, at.workspace.files, c)
		}
		if err != nil {
			return script.Result{}, err
		}
	}
	copies, remove, err := media.Copies(questionFiles(c))
	if err != nil {
		return script.Result{}, err
	}
	at.cleanups = append(at.cleanups, remove)
	args := functionInputs(c, at)
	args["attachments"] = copies
	if config := at.workspace.config; config.Kind() == script.Command && name == config.Name() {
		args["context"], args["documents"] = contextText(c), append([]eval.Document{}, c.Context...)
		args["system"], args["examples"] = at.prompt.System, append([]Exchange{}, at.prompt.exchanges...)
	}
	return at.call(ctx, name, args)
}

// loadAnswerFiles reads the files that the app gave by their paths. A service's paths are those of another machine.
func (w *workspace) loadAnswerFiles(a *eval.Answer) (*eval.Answer, error) {
	var failed error
	a = a.EditFiles(func(f *eval.File) { failed = cmp.Or(failed, w.loadFile(f)) })
	if failed = cmp.Or(failed, media.CheckLimits(eval.Files(nil, a))); failed != nil {
		return a, fmt.Errorf("the answer's attachments: %w", failed)
	}
	return a, nil
}

func (w *workspace) loadFile(f *eval.File) (err error) {
	var made eval.File
	switch {
	case f.Data != nil && f.SHA256 == "":
		made = media.Describe(f.Name, f.Data)
	case f.SHA256 != "" && w.config.HTTP == nil, f.Data != nil, f.URL != "", f.Withheld:
		return nil
	case w.config.HTTP != nil:
		made = eval.File{Name: path.Base(cmp.Or(f.Path, "file")), MediaType: f.MediaType, URL: cmp.Or(f.Path, f.SHA256)}
	default:
		if made, err = w.files.LoadMade(f.Path); err != nil {
			f.URL, f.Path = f.Path, ""
			return err
		}
	}
	made.Name, made.LinesAfter = cmp.Or(f.Name, made.Name), f.LinesAfter
	*f = made
	return nil
}
