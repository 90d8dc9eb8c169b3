package target

import (
	"maps"
	"mime/multipart"
	"net/textproto"
	"slices"
	"strings"
)

// multipartBody returns a form, and its Content-Type. A field that is "{attachments}" is a part for each file.
func multipartBody(fields map[string]any) (body, contentType string) {
	var out strings.Builder // writing to it cannot fail
	form := multipart.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		uploads, isFiles := fields[name].([]upload)
		if !isFiles {
			_ = form.WriteField(name, asText(fields[name]))
		}
		for _, u := range uploads {
			out.Grow(len(u.Data) + 1024)
			part, _ := form.CreatePart(textproto.MIMEHeader{
				"Content-Disposition": {multipart.FileContentDisposition(name, u.Name)},
				"Content-Type":        {u.MediaType},
			})
			_, _ = part.Write(u.Data)
		}
	}
	_ = form.Close()
	return out.String(), form.FormDataContentType()
}
