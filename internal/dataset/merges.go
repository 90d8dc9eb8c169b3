package dataset

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A merge is a cell that spans several rows.
type merge struct {
	column, lastRow int
	text            string
}

// findMerges notes cells that span several cases, such as a bucket's name, since only the first
// of those rows stores the value. The library would load every cell of the sheet to list them.
func (s *sheet) findMerges(archive *zip.Reader, headerRow int) error {
	part, err := s.open(archive)
	if err != nil {
		return s.unreadable(err)
	}
	defer part.Close()
	s.merges = map[int][]merge{}
	for tags := bufio.NewReader(part); ; {
		tag, err := tags.ReadSlice('<') // which XML escapes everywhere else
		first, last, _ := strings.Cut(mergedRange(tag), ":")
		if last != "" {
			column, top, err1 := excelize.CellNameToCoordinates(first)
			_, bottom, err2 := excelize.CellNameToCoordinates(last)
			if err1 == nil && err2 == nil && top > headerRow && bottom > top {
				s.merges[top] = append(s.merges[top], merge{column: column - 1, lastRow: bottom})
			}
		}
		for errors.Is(err, bufio.ErrBufferFull) { // a long text
			_, err = tags.ReadSlice('<')
		}
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return s.unreadable(err)
		}
	}
}

// mergedRange returns a range such as A2:A5 if the text after a < is a mergeCell's tag.
func mergedRange(tag []byte) string {
	const name = "mergeCell"
	if !bytes.Contains(tag, []byte(name)) {
		return ""
	}
	token, _ := xml.NewDecoder(strings.NewReader("<" + string(tag))).RawToken()
	if start, ok := token.(xml.StartElement); ok && start.Name.Local == name {
		for _, attribute := range start.Attr {
			if attribute.Name.Local == "ref" {
				return attribute.Value
			}
		}
	}
	return ""
}

// open finds the sheet's XML through the workbook's relationships.
func (s *sheet) open(archive *zip.Reader) (io.ReadCloser, error) {
	find := func(suffix string) (io.ReadCloser, error) {
		i := slices.IndexFunc(archive.File, func(f *zip.File) bool {
			return strings.HasSuffix(strings.ToLower("/"+strings.ReplaceAll(f.Name, `\`, "/")), strings.ToLower(suffix))
		})
		if i < 0 {
			return nil, errors.New("it lacks " + suffix)
		}
		return archive.File[i].Open()
	}
	part, err := find("workbook.xml.rels")
	if err != nil {
		return nil, err
	}
	defer part.Close()
	var links struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		}
	}
	if err := xml.NewDecoder(part).Decode(&links); err != nil {
		return nil, err
	}
	for _, listed := range s.book.WorkBook.Sheets.Sheet {
		for _, link := range links.Relationship {
			if listed.Name == s.name && listed.ID == link.ID {
				return find(path.Join("/", strings.ReplaceAll(link.Target, `\`, "/")))
			}
		}
	}
	return nil, errors.New("the workbook does not say where it is")
}
