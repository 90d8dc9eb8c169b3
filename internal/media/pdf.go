package media

import (
	"bytes"
	"compress/zlib"
	"io"
)

// maxInflated bounds what is unpacked of one PDF to count its pages.
const maxInflated = 32 << 20

// countPages counts the page objects of a PDF, those in compressed object streams included. It returns 0 for an
// encrypted one. A page that was edited in place counts twice, which is the safe side for a limit or a budget.
func countPages(data []byte) int {
	pages, room := countPageObjects(data), int64(maxInflated)
	for rest, found := data, true; found && room > 0; {
		if _, rest, found = bytes.Cut(rest, []byte("/ObjStm")); !found {
			break
		}
		_, rest, found = bytes.Cut(rest, []byte("stream"))
		stream, err := zlib.NewReader(bytes.NewReader(bytes.TrimLeft(rest, "\r\n")))
		if err != nil {
			continue
		}
		objects, _ := io.ReadAll(io.LimitReader(stream, room)) // what could be unpacked still counts
		pages += countPageObjects(objects)
		room -= max(int64(len(objects)), 1<<10)
	}
	return pages
}

func countPageObjects(data []byte) (count int) {
	for rest := range bytes.SplitSeq(data, []byte("/Type")) {
		after, isPage := bytes.CutPrefix(bytes.TrimLeft(rest, " \t\r\n"), []byte("/Page"))
		if isPage && (len(after) == 0 || bytes.ContainsAny(after[:1], " \t\r\n/>")) {
			count++
		}
	}
	return count
}
