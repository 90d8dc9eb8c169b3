package llm

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/media"
)

// Media says which files a model takes, and what they cost. A limit of 0 is none.
type Media struct {
	// Types are the media types that a user's message may hold, and ResultTypes those of a tool's result.
	Types, ResultTypes []string
	// InReplies says that the model's own messages may hold files too.
	InReplies bool
	// ImageBytes, PDFBytes and RequestBytes bound an image, a PDF and all of a request's files. The last counts base64.
	ImageBytes, PDFBytes, RequestBytes int
	// Side bounds an image's width and height, and Images and Pages those of a request.
	Side, Images, Pages int
	// ImageTokens returns the tokens of a picture of that size.
	ImageTokens func(width, height int) int
	// PageTokens are those of a PDF's page with its text, and SecondTokens those of a second of audio.
	PageTokens, SecondTokens int
}

// MediaOf returns what the model takes, which is nothing unless its provider says.
func (p *Provider) MediaOf(cfg Config) Media {
	if p.Media == nil {
		return Media{}
	}
	return p.Media(cfg)
}

// Check says why the model could not be sent these messages' files. Nothing is ever left out or shrunk to fit.
func (m Media) Check(messages []eval.Message) error {
	var size, images, pages int
	for _, message := range messages {
		for _, f := range message.Attachments {
			if err := cmp.Or(m.checkType(&f, message.Role), m.checkSize(&f)); err != nil {
				return err
			}
			size, pages = size+base64.StdEncoding.EncodedLen(f.Size), pages+f.Pages
			if media.KindOf(f.MediaType) == media.Image {
				images++
			}
		}
	}
	switch {
	case exceeds(size, m.RequestBytes):
		return fmt.Errorf("takes %s in a request, and the files come to %s as base64; attach fewer or smaller ones",
			media.Size(m.RequestBytes), media.Size(size))
	case exceeds(images, m.Images):
		return fmt.Errorf("takes %d images in a request, and there are %d; attach fewer", m.Images, images)
	case exceeds(pages, m.Pages):
		return fmt.Errorf("takes %d pages in a request, and there are %d; split the PDF", m.Pages, pages)
	}
	return nil
}

func exceeds(n, limit int) bool { return limit > 0 && n > limit }

func (m Media) checkType(f *eval.File, role string) error {
	what := fmt.Sprintf("%s (%s)", media.Label(f), f.MediaType)
	switch {
	case len(m.Types) == 0:
		return fmt.Errorf("takes no files, such as %s; choose a model that does", what)
	case !slices.Contains(m.Types, f.MediaType):
		formats := make([]string, len(m.Types))
		for i, mediaType := range m.Types {
			formats[i] = media.Format(mediaType)
		}
		return fmt.Errorf("cannot take %s, only %s; convert the file, or choose a model that takes it",
			what, strings.Join(formats, ", "))
	case role == eval.Tool && !slices.Contains(m.ResultTypes, f.MediaType):
		return fmt.Errorf("cannot take %s in a tool's result; use an openai-responses:, anthropic: or gemini: model", what)
	case role == eval.System, role == eval.Assistant && !m.InReplies:
		return fmt.Errorf("cannot take %s in a message of the role %s; move it to the user's", what, role)
	}
	return nil
}

func (m Media) checkSize(f *eval.File) error {
	limit := map[media.Kind]int{media.Image: m.ImageBytes, media.Document: m.PDFBytes}[media.KindOf(f.MediaType)]
	switch {
	case exceeds(f.Size, limit):
		return fmt.Errorf("takes such a file up to %s, and %s has %s; shrink it",
			media.Size(limit), media.Label(f), media.Size(f.Size))
	case exceeds(max(f.Width, f.Height), m.Side):
		return fmt.Errorf("takes images up to %d pixels a side, and %s is %d×%d; shrink it",
			m.Side, media.Label(f), f.Width, f.Height)
	}
	return nil
}

// What stands in for a measure that a file does not show. Each errs on the costly side.
const (
	assumedSide = 4096
	// minPageBytes is a page of plain text, and minSecondBytes a second of speech at 12 kbit/s.
	minPageBytes   = 2000
	minSecondBytes = 1500
)

// Tokens estimates the input tokens of a file by the provider's own rule, on the high side.
func (m Media) Tokens(f *eval.File) int {
	switch kind := media.KindOf(f.MediaType); {
	case kind == media.Image && m.ImageTokens != nil:
		return m.ImageTokens(cmp.Or(f.Width, assumedSide), cmp.Or(f.Height, assumedSide))
	case kind == media.Document:
		return m.PageTokens * cmp.Or(f.Pages, min(1+f.Size/minPageBytes, media.MaxPages))
	case kind == media.Audio:
		return m.SecondTokens * (1 + int(cmp.Or(f.Seconds, float64(f.Size/minSecondBytes))))
	}
	return 0
}

// TokensIn is [Media.Tokens] for all the files of some messages.
func (m Media) TokensIn(messages []eval.Message) (tokens int) {
	for _, message := range messages {
		for i := range message.Attachments {
			tokens += m.Tokens(&message.Attachments[i])
		}
	}
	return tokens
}

// Patches counts the squares of a side that cover a picture.
func Patches(width, height, side int) int {
	return ((width + side - 1) / side) * ((height + side - 1) / side)
}

// HasFiles reports whether any message has a file.
func (r *Request) HasFiles() bool {
	return slices.ContainsFunc(r.Messages, func(m eval.Message) bool { return len(m.Attachments) > 0 })
}

// WithData returns a copy of the request whose files hold their bytes.
func (r *Request) WithData(ctx context.Context, files media.Library) (_ *Request, err error) {
	if !r.HasFiles() {
		return r, nil
	}
	held := *r
	held.Messages = slices.Clone(r.Messages)
	for i, m := range r.Messages {
		if held.Messages[i].Attachments, err = files.WithData(ctx, m.Attachments); err != nil {
			return nil, err
		}
	}
	return &held, nil
}

// send reads a request's files just before it goes out, so that memory holds only those in flight.
func (c *Client) send(ctx context.Context, req *Request) (*Reply, error) {
	if err := c.media.Check(req.Messages); err != nil {
		return nil, err
	}
	req, err := req.WithData(ctx, c.session.Files)
	if err != nil {
		return nil, err
	}
	return c.backend.Send(ctx, req)
}

// attachments describes the files that the model made.
func (r *Reply) attachments() (files []eval.File) {
	for _, data := range r.Files {
		files = append(files, media.Describe("", data))
	}
	return files
}
