package target

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/media"
)

var photo = media.Describe(`my "mug".png`, []byte("\x89PNG\r\n\x1a\n\xff"))

func askAboutPhoto(t *testing.T, settings string, handler http.HandlerFunc) *eval.Answer {
	t.Helper()
	target, _ := serve(t, settings, handler)
	asked := eval.Message{Role: eval.User, Content: "Broken?", Attachments: []eval.File{photo}}
	a, err := target.Answer(t.Context(), &eval.Case{Input: []eval.Message{asked}}, 1)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestAServiceGetsFilesInJSONAndMayReturnThem(t *testing.T) {
	a := askAboutPhoto(
		t,
		`http: {url: "${URL}", body: {files: "{attachments}"}}`,
		func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"text": "Yes.", "attachments": [%s, "/tmp/its-own.png"]}`, gjson.GetBytes(body, "files.0").Raw)
		},
	)
	if got := a.Attachments[0]; got.SHA256 != photo.SHA256 || got.Name != photo.Name {
		t.Errorf("got back %+v", got)
	}
	if named := a.Attachments[1]; named.Path != "" || media.WhyUnavailable(&named) == "" {
		t.Errorf("a service's path was taken for one of this machine: %+v", named)
	}
}

func TestAServiceGetsFilesAsUploadsAndMayReplyWithOne(t *testing.T) {
	const settings = `http: {url: "${URL}", headers: {Content-Type: multipart/form-data},
  body: {q: "{question}", up: "{attachments}"}}`
	a := askAboutPhoto(t, settings, func(w http.ResponseWriter, r *http.Request) {
		file, header, err := r.FormFile("up")
		if err != nil || header.Filename != photo.Name || r.FormValue("q") != "Broken?" {
			t.Errorf("got %+v and %v, with the error %v", header, r.Form, err)
			return
		}
		w.Header().Set("Content-Type", header.Header.Get("Content-Type"))
		_, _ = io.Copy(w, file)
	})
	if len(a.Attachments) != 1 || a.Attachments[0].SHA256 != photo.SHA256 {
		t.Errorf("got back %+v", a)
	}
}
