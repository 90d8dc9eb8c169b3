// Package media tells what a file is from its bytes, and finds those bytes again from the file's name and hash.
package media

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"image"
	_ "image/gif" // for the size of a picture
	_ "image/jpeg"
	_ "image/png"
	"net/http"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
)

// The media types that a model or a browser may take.
const (
	PNG  = "image/png"
	JPEG = "image/jpeg"
	GIF  = "image/gif"
	WebP = "image/webp"
	HEIC = "image/heic"
	PDF  = "application/pdf"
	WAV  = "audio/wav"
	MP3  = "audio/mpeg"
	AIFF = "audio/aiff"
	AAC  = "audio/aac"
	Ogg  = "audio/ogg"
	FLAC = "audio/flac"
	M4A  = "audio/mp4"
	WebM = "audio/webm"
)

// extensions are the usual ones, which also name the formats for people and for providers.
var extensions = map[string]string{
	PNG: "png", JPEG: "jpeg", GIF: "gif", WebP: "webp", HEIC: "heic", PDF: "pdf",
	WAV: "wav", MP3: "mp3", AIFF: "aiff", AAC: "aac", Ogg: "ogg", FLAC: "flac", M4A: "m4a", WebM: "webm",
}

// Format returns the short name of a media type, such as png, or "" for one that no model takes.
func Format(mediaType string) string { return extensions[mediaType] }

// Describe returns the file that has these bytes, and holds them.
func Describe(name string, data []byte) eval.File {
	f := eval.File{Name: name, MediaType: TypeOf(data), SHA256: Hash(data), Size: len(data), Data: data}
	switch f.MediaType {
	case PNG, JPEG, GIF:
		size, _, _ := image.DecodeConfig(bytes.NewReader(data)) // a broken picture is a fair test of an app
		f.Width, f.Height = size.Width, size.Height
	case PDF:
		f.Pages = countPages(data)
	case WAV:
		f.Seconds = wavSeconds(data)
	}
	return f
}

// Hash returns the SHA-256 that identifies a file.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// TypeOf returns the media type that a file's first bytes show.
func TypeOf(data []byte) string {
	head := string(data[:min(len(data), 512)])
	var brand string
	if len(head) >= 12 && head[4:8] == "ftyp" {
		brand = head[8:12]
	}
	detected, _, _ := strings.Cut(http.DetectContentType(data), ";")
	isFrame := detected == "application/octet-stream" && len(head) > 1 && head[0] == 0xff
	switch {
	case detected == "audio/wave":
		return WAV
	case detected == "application/ogg":
		return Ogg
	case detected == "video/webm" && !bytes.Contains(data[:min(len(data), 4096)], []byte("V_")): // no video track
		return WebM
	case strings.HasPrefix(head, "fLaC"):
		return FLAC
	case slices.Contains([]string{"heic", "heix", "mif1"}, brand):
		return HEIC
	case brand == "M4A ":
		return M4A
	case isFrame && head[1]&0xf6 == 0xf0:
		return AAC
	case isFrame && head[1]&0xe6 == 0xe2:
		return MP3
	case strings.HasPrefix(detected, "text/") && detected != "text/html" && strings.Contains(head, "<svg"):
		return "image/svg+xml"
	}
	return detected
}

// wavSeconds divides the size by the bytes a second that the header gives.
func wavSeconds(data []byte) float64 {
	const headerSize, rateOffset = 44, 16
	at := bytes.Index(data[:min(len(data), 1024)], []byte("fmt "))
	if at < 0 || len(data) < at+headerSize {
		return 0
	}
	rate := binary.LittleEndian.Uint32(data[at+rateOffset:])
	if rate == 0 {
		return 0
	}
	return float64((len(data)-headerSize)*10/int(rate)) / 10
}

// A Kind is the sort of file, in the word that people use.
type Kind string

// The kinds.
const (
	Image    Kind = "image"
	Audio    Kind = "audio"
	Document Kind = "PDF"
	Other    Kind = "file"
)

// KindOf returns the kind of a media type.
func KindOf(mediaType string) Kind {
	switch group, _, _ := strings.Cut(mediaType, "/"); {
	case mediaType == PDF:
		return Document
	case group == string(Image), group == string(Audio):
		return Kind(group)
	}
	return Other
}

// Label names a file in a message.
func Label(f *eval.File) string {
	if name := cmp.Or(f.Path, f.Name); name != "" {
		return fmt.Sprintf("%.80q", name)
	}
	return strings.TrimSpace(fmt.Sprintf("the %s %.8s", KindOf(f.MediaType), f.SHA256))
}

// FileName returns the file's own name, or else one that fits its type.
func FileName(f *eval.File) string {
	return cmp.Or(f.Name, "attachment."+cmp.Or(Format(f.MediaType), "bin"))
}

// Details says what a file is, such as "image/png, 640×480, 12 kB".
func Details(f *eval.File) string {
	details := []string{cmp.Or(f.MediaType, "file")}
	switch {
	case f.Width > 0:
		details = append(details, fmt.Sprintf("%d×%d", f.Width, f.Height))
	case f.Pages == 1:
		details = append(details, "1 page")
	case f.Pages > 1:
		details = append(details, fmt.Sprintf("%d pages", f.Pages))
	case f.Seconds > 0:
		details = append(details, fmt.Sprintf("%.1f s", f.Seconds))
	}
	if f.Size > 0 {
		details = append(details, Size(f.Size))
	}
	return strings.Join(details, ", ")
}

// Size words a number of bytes.
func Size(n int) string {
	if n < 1<<20 {
		return fmt.Sprintf("%d kB", (n+1023)>>10)
	}
	return fmt.Sprintf("%.3g MB", float64(n)/(1<<20))
}

// WhyUnavailable says why a file never had bytes that Gavel could show, or returns "".
func WhyUnavailable(f *eval.File) string {
	switch {
	case f.Withheld:
		return "came from production, and the suite does not set monitor.keep_files"
	case f.SHA256 == "":
		return "was only named, and Gavel fetches no file"
	}
	return ""
}
