package media

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unsafe"

	"github.com/gavel-eval/gavel/eval"
)

// This file has the forms in which a file that holds its bytes is handed on.

// Base64 returns the file's bytes as base64.
func Base64(f *eval.File) string { return encodeAfter("", f.Data) }

// DataURL returns the file as a data URL.
func DataURL(f *eval.File) string { return encodeAfter("data:"+f.MediaType+";base64,", f.Data) }

func encodeAfter(prefix string, data []byte) string {
	encoded := make([]byte, 0, len(prefix)+base64.StdEncoding.EncodedLen(len(data)))
	encoded = base64.StdEncoding.AppendEncode(append(encoded, prefix...), data)
	return unsafe.String(unsafe.SliceData(encoded), len(encoded)) // it is large, and nothing else holds it
}

// ChatContent returns a message's content as OpenAI's chat API takes it, which most apps can pass on as it is.
func ChatContent(text string, files []eval.File) any {
	if len(files) == 0 {
		return text
	}
	type object = map[string]any
	var parts []object
	for _, p := range eval.PartsOf(text, files) {
		switch f := p.File; {
		case f == nil:
			parts = append(parts, object{"type": "text", "text": p.Text})
		case KindOf(f.MediaType) == Image:
			parts = append(parts, object{"type": "image_url", "image_url": object{"url": DataURL(f)}})
		case KindOf(f.MediaType) == Audio:
			audio := object{"data": Base64(f), "format": Format(f.MediaType)}
			parts = append(parts, object{"type": "input_audio", "input_audio": audio})
		default:
			parts = append(parts, object{"type": "file", "file": object{"filename": FileName(f), "file_data": DataURL(f)}})
		}
	}
	return parts
}

// A Copy is a file on disk, as the user's own code is told of it.
type Copy struct {
	Name      string `json:"name"`
	MediaType string `json:"media_type"`
	Path      string `json:"path"`
}

// Copies writes files to a temporary folder, so that code which moves or deletes an upload harms no case.
// The caller must call remove.
func Copies(files []eval.File) (copies []Copy, remove func(), err error) {
	if len(files) == 0 {
		return []Copy{}, func() {}, nil
	}
	dir, err := os.MkdirTemp("", "gavel-files-")
	remove = func() { _ = os.RemoveAll(dir) } // what stays is the system's to clear
	for i, f := range files {
		// The name is data, so only a plain extension goes into the path.
		extension := filepath.Ext(FileName(&f))
		if strings.Trim(strings.ToLower(extension), ".abcdefghijklmnopqrstuvwxyz0123456789") != "" || len(extension) > 8 {
			extension = ""
		}
		path := filepath.Join(dir, strconv.Itoa(i+1)+extension)
		if err == nil {
			err = os.WriteFile(path, f.Data, 0o600)
		}
		copies = append(copies, Copy{FileName(&f), f.MediaType, path})
	}
	if err != nil {
		remove()
		return nil, nil, fmt.Errorf("cannot write a temporary file: %w; free some space, or set TMPDIR", err)
	}
	return copies, remove, nil
}

// Decode reads base64, in either alphabet, or a data URL that holds it.
func Decode(encoded string) ([]byte, error) {
	if rest, isURL := strings.CutPrefix(encoded, "data:"); isURL {
		_, encoded, _ = strings.Cut(rest, ";base64,")
	}
	alphabet := base64.RawStdEncoding
	if strings.ContainsAny(encoded, "-_") { // as Google's SDK writes bytes
		alphabet = base64.RawURLEncoding
	}
	data, err := alphabet.DecodeString(strings.TrimRight(encoded, "=\r\n"))
	if err != nil || len(data) == 0 {
		return nil, errors.New("is empty or not base64; encode the whole file")
	}
	return data, nil
}
