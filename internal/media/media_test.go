package media

import (
	"bytes"
	"compress/zlib"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheBytesDecideTheType(t *testing.T) {
	for data, want := range map[string]string{
		"\x89PNG\r\n\x1a\n":                 PNG,
		"\xff\xd8\xff\xe0":                  JPEG,
		"RIFF\x00\x00\x00\x00WAVEfmt ":      WAV,
		"\xff\xfb\x90\x00":                  MP3,
		"\xff\xf1\x50\x00":                  AAC,
		"OggS\x00":                          Ogg,
		"\x00\x00\x00\x18ftypheic":          HEIC,
		"\x00\x00\x00\x18ftypM4A ":          M4A,
		`<?xml version="1.0"?><svg></svg>`:  "image/svg+xml",
		"<html><script>alert(1)</script>":   "text/html",
		"\xff\xfeU\x00T\x00F\x00-\x001\x00": "text/plain",
	} {
		if got := Describe("mug.png", []byte(data)).MediaType; got != want {
			t.Errorf("%q is %s, want %s", data, got, want)
		}
	}
}

func TestPagesAreCountedInCompressedStreamsToo(t *testing.T) {
	pdf := bytes.NewBufferString(
		"%PDF-1.5\n<</Type /Pages>> <</Type /Page>>\n<</Type/ObjStm/Filter/FlateDecode>>stream\r\n",
	)
	packed := zlib.NewWriter(pdf)
	_, _ = packed.Write([]byte("<</Type/Page/Parent 1 0 R>><</Type/Page>>"))
	_ = packed.Close()
	if pages := Describe("", pdf.Bytes()).Pages; pages != 3 {
		t.Errorf("%d pages", pages)
	}
}

func TestAPathCannotLeaveTheProject(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside.png")
	files := Library{Dir: t.TempDir()}
	in := func(name string) string { return filepath.Join(files.Dir, name) }
	if err := errors.Join(
		os.WriteFile(outside, []byte("x"), 0o600), os.Symlink(outside, in("link.png")),
		os.WriteFile(in(".env"), []byte("x"), 0o600), os.WriteFile(in("empty.png"), nil, 0o600),
		os.WriteFile(in("huge.png"), nil, 0o600), os.Truncate(in("huge.png"), MaxSize+1),
	); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		outside: "outside the project", "../outside.png": "outside the project", `..\outside.png`: "outside the project",
		"link.png": "cannot be read", ".env": "hidden", ".": "not a file", "empty.png": "empty", "huge.png": "32 MB",
	} {
		if _, err := files.Load(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAFileThatChangedIsNotTakenForTheOneThatWasNamed(t *testing.T) {
	files := Library{Dir: t.TempDir()}
	path := filepath.Join(files.Dir, "a.txt")
	_ = os.WriteFile(path, []byte("one"), 0o600)
	f, err := files.Load("a.txt")
	if err = errors.Join(err, os.WriteFile(path, []byte("two"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if _, err := files.Read(t.Context(), &f); err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Error(err)
	}
}

func FuzzDescribe(f *testing.F) {
	for _, seed := range []string{"%PDF-/ObjStm stream\nx\x9c", "RIFF....WAVEfmt ", "\x89PNG\r\n\x1a\n", "GIF89a", "\xff"} {
		f.Add([]byte(seed + strings.Repeat("\x00", 50)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if file := Describe("", data); file.MediaType == "" || file.Size != len(data) || file.Seconds < 0 {
			t.Errorf("%+v", file)
		}
	})
}
