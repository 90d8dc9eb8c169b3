package shape

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/media"
	"github.com/gavel-eval/gavel/internal/text"
)

// Attachments reads a list of files. Each is a path, base64, a data URL, an object with a path or with data, or a
// part of a provider's message. No file is opened here: one that has only its Path is for the caller to load.
func Attachments(v gjson.Result) ([]eval.File, error) {
	files, err := each(v, attachment)
	if len(files) == 0 {
		return nil, err
	}
	return files, err
}

func attachment(v gjson.Result) (f eval.File, err error) {
	switch {
	case v.Type == gjson.String && isBase64(v.Str):
		return fileFromBase64(f, v.Str)
	case v.Type == gjson.String && !text.Blank(v.Str):
		return fileAt(f, v.Str)
	case v.Get("sha256").Str != "" && !v.Get("data").Exists(), v.Get("withheld").Bool(): // as Gavel names a file
		if Unmarshal([]byte(v.Raw), &f) != nil || f.SHA256 != "" && !isHash(f.SHA256) {
			return f, errors.New("is not a file as Gavel names one; give its path alone")
		}
		return f, nil
	case v.IsObject():
		return filePart(v)
	}
	return f, errors.New("names no file; write a path such as photos/mug.jpg")
}

// isBase64 tells the bytes of a file from a path that happens to be written in the same letters.
func isBase64(s string) bool {
	const shortestFile, longestPath = 64, 1024
	if len(s) <= shortestFile || strings.ContainsAny(s, ".:") {
		return false
	}
	data, err := media.Decode(s)
	return err == nil && (len(s) > longestPath || media.TypeOf(data) != "application/octet-stream")
}

func isHash(s string) bool { return len(s) == 64 && strings.Trim(s, "0123456789abcdef") == "" }

var (
	// fileKinds are the types of part that hold a file, in the providers' APIs, the frameworks, MCP and traces.
	fileKinds = []string{
		"image", "image_url", "input_image", "output_image", "image_file", "audio", "input_audio", "audio_url", "file",
		"input_file", "document", "document_url", "video", "video_url", "media", "blob", "uri", "binary",
		"image_data", "file_data",
	}
	// fileWrappers are the keys under which a part has the object that describes its file.
	fileWrappers = []string{
		"image_url", "input_audio", "audio_url", "video_url", "file", "image_file", "inlineData", "inline_data",
		"fileData", "file_data", "image", "document", "audio", "video", "source",
	}
	dataKeys    = []string{"data", "base64", "file_data", "bytes", "b64_json", "content", "image", "audio", "blob"}
	addressKeys = []string{"url", "image_url", "file_url", "uri", "fileUri", "file_uri", "path"}
	fileIDKeys  = []string{"file_id", "s3Location.uri"}
)

// isFilePart reports whether a part of a message holds a file.
func isFilePart(v gjson.Result) bool {
	if !v.IsObject() || v.Get("source.type").Str == "text" || v.Get("text").Str != "" {
		return false
	}
	if kind := cmp.Or(kindOf(v), strings.ReplaceAll(v.Get("kind").Str, "-", "_")); kind != "" {
		return slices.Contains(fileKinds, kind)
	}
	// Gemini's and Bedrock's parts have no type.
	return first(v, "inlineData", "inline_data", "fileData", "file_data", "image.source", "document.source",
		"audio.source", "video.source").IsObject()
}

// TracedFile reads the file in a part of a message that was traced, or returns false for a part of another kind.
// Instrumentations leave out large files, and such a one has only its type.
func TracedFile(part gjson.Result) (eval.File, bool) {
	if !isFilePart(part) {
		return eval.File{}, false
	}
	f, err := filePart(part)
	if err != nil || f.Path != "" {
		f = eval.File{MediaType: f.MediaType, URL: "not recorded"}
	}
	return f, true
}

// filePart reads a file from an object, or from those that it wraps.
func filePart(v gjson.Result) (f eval.File, err error) {
	for {
		name := first(v, "name", "filename", "title", "displayName", "display_name", "metadata.filename")
		f.Name = cmp.Or(f.Name, strings.Clone(name.Str))
		f.MediaType = cmp.Or(f.MediaType, declaredType(v))
		inner := slices.IndexFunc(fileWrappers, func(key string) bool { return v.Get(key).IsObject() })
		if inner < 0 {
			break
		}
		v = v.Get(fileWrappers[inner])
	}
	data, address, id := first(v, dataKeys...).Str, first(v, addressKeys...).Str, first(v, fileIDKeys...).Str
	switch {
	case isAddress(data):
		return fileAt(f, data)
	case data != "":
		return fileFromBase64(f, data)
	case address != "":
		return fileAt(f, address)
	case id != "":
		f.URL = id
		return f, nil
	}
	return f, errors.New("holds no file; give its path, or its data as base64")
}

// declaredType returns what a part says of its file, which counts only until the bytes are seen.
func declaredType(v gjson.Result) string {
	declared := first(v, "media_type", "mime_type", "mimeType", "mediaType").Str
	if isMediaType().MatchString(declared) {
		return strings.Clone(declared)
	}
	for _, group := range []string{"image", "audio"} {
		if strings.Contains(kindOf(v)+v.Get("modality").Str, group) {
			return group + "/*"
		}
	}
	return ""
}

var (
	isMediaType = text.Pattern(`^(image|audio|video|application|text)/[a-z0-9.+-]{1,80}$`)
	scheme      = text.Pattern(`^[a-zA-Z][a-zA-Z0-9+.-]+://`)
)

func isAddress(s string) bool { return scheme().MatchString(s[:min(len(s), 32)]) }

// fileAt reads a data URL, any other URL or a path.
func fileAt(f eval.File, where string) (eval.File, error) {
	switch {
	case strings.HasPrefix(where, "data:"):
		return fileFromBase64(f, where)
	case isAddress(where):
		f.URL = strings.Clone(where)
	default:
		f.Path = strings.Clone(where)
	}
	return f, nil
}

func fileFromBase64(f eval.File, encoded string) (eval.File, error) {
	data, err := media.Decode(encoded)
	if err != nil {
		return f, fmt.Errorf("has a file that %w", err)
	}
	return media.Describe(f.Name, data), nil
}

// Output reads what a tool gave back: a record with attachments, a list of texts and files, or any other value as
// its text.
func Output(v gjson.Result) (content string, files []eval.File) {
	if v.Type != gjson.JSON {
		return Text(v), nil
	}
	if v.IsObject() && v.Get("attachments.0").Exists() && Fields(v) != nil {
		if files, err := Attachments(v.Get("attachments")); err == nil {
			return Text(v.Get("text")), files
		}
	}
	items := v.Array()
	if inner := v.Get("content"); v.IsObject() && inner.IsArray() { // MCP's result
		items = inner.Array()
	}
	if !slices.ContainsFunc(items, isFilePart) {
		return resultText(v), nil
	}
	var parts []eval.Part
	for _, item := range items {
		// A listing of files, with their paths or addresses, is data like any other.
		if f, err := filePart(item); isFilePart(item) && err == nil && f.Data != nil {
			parts = append(parts, eval.Part{Type: eval.FilePart, File: &f})
		} else {
			parts = append(parts, eval.TextParts(cmp.Or(item.Get("text").Str, Text(item)))...)
		}
	}
	if files = eval.FilesOf(parts); files == nil {
		return resultText(v), nil
	}
	return eval.TextOf(parts), files
}

// listedFiles reads the files that stand beside a message's content: Gavel's attachments, and Ollama's images.
func listedFiles(message gjson.Result) ([]eval.File, error) {
	files, err := Attachments(message.Get("attachments"))
	if err != nil {
		return nil, fmt.Errorf("has attachments whose %w", err)
	}
	for _, image := range message.Get("images").Array() {
		f, err := attachment(image)
		if image.Type == gjson.String && !strings.ContainsAny(image.Str, ".:") { // base64 has neither
			f, err = fileFromBase64(eval.File{}, image.Str)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}
