package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
)

// A List is a field of a JSON output that is too large to hold a copy of.
type List struct {
	Name string
	Len  int
	Item func(i int) (any, error)
}

// WriteJSONLists is [WriteJSON] for an object that has some fields, and then the lists, an item a line.
func WriteJSONLists(out io.Writer, object any, lists ...List) error {
	var head bytes.Buffer
	if err := WriteJSON(&head, object); err != nil {
		return err
	}
	w := bufio.NewWriter(out)
	fmt.Fprintf(w, "%s", bytes.TrimSuffix(head.Bytes(), []byte("\n}\n")))
	for _, list := range lists {
		if err := list.write(w); err != nil {
			return err
		}
	}
	fmt.Fprint(w, "\n}\n")
	return w.Flush()
}

func (l List) write(w *bufio.Writer) error {
	var line bytes.Buffer
	out, comma := json.NewEncoder(&line), ""
	out.SetEscapeHTML(false)
	fmt.Fprintf(w, ",\n  %q: [", l.Name)
	for i := range l.Len {
		item, err := l.Item(i)
		line.Reset()
		if err == nil {
			err = out.Encode(item)
		}
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "%s\n    %s", comma, bytes.TrimSpace(line.Bytes()))
		comma = ","
	}
	if l.Len > 0 {
		fmt.Fprint(w, "\n  ")
	}
	return w.WriteByte(']')
}
