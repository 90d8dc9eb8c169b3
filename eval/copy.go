package eval

import (
	"reflect"
	"slices"
)

// Copy returns a header that can be given other reviews, labels and warnings. It shares the rest,
// such as the plan, with h.
func (h *Header) Copy() *Header {
	c := new(Header)
	from, to := reflect.ValueOf(h).Elem(), reflect.ValueOf(c).Elem()
	for i := range to.NumField() {
		if to.Field(i).CanSet() { // the others are indexes, which must not be copied
			to.Field(i).Set(from.Field(i))
		}
	}
	c.Warnings, c.Hints = slices.Clip(c.Warnings), slices.Clip(c.Hints)
	c.shareIndex(h)
	return c
}

// shareIndex gives h the positions of another header, whose plan has the same ids.
func (h *Header) shareIndex(other *Header) {
	other.Position("")
	h.positionsOnce.Do(func() { h.positions = other.positions })
}
