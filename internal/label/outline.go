package label

import (
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
)

// LoadOutlines is [Files.Load] for labels whose texts may not fit in memory. An item of one answer has no
// answer, and of its case only [Item.CaseID], the bucket, the locale and the split. [Item.Whole]
// reads the rest from the spool.
func (f *Files) LoadOutlines(spool *dataset.Spool) (Set, error) {
	set, err := f.load(&outliner{spool, map[[3]string]*eval.Case{}}, nil)
	if err != nil {
		return Set{}, err
	}
	return set, spool.Flush()
}

// An outliner moves the texts of items to a spool.
type outliner struct {
	spool *dataset.Spool
	// cases holds one case for each bucket, locale and split, which the outlines share.
	cases map[[3]string]*eval.Case
}

// outline leaves a pair its texts, since they tell its order. A nil outliner leaves every item whole.
func (o *outliner) outline(it *Item) (err error) {
	if o == nil || it.IsPair() {
		return nil
	}
	it.spooledAt, err = o.spool.Add(it.Case, it.Answer)
	slice := [3]string{it.Case.Bucket, it.Case.Locale, it.Case.Split}
	if o.cases[slice] == nil {
		o.cases[slice] = &eval.Case{Bucket: slice[0], Locale: slice[1], Split: slice[2]}
	}
	it.spool, it.Case, it.Answer = o.spool, o.cases[slice], nil
	detach(&it.Criterion)
	return err
}

// CaseID returns the id of the item's case, also in an outline.
func (it *Item) CaseID() string { return it.key.Case }

// detach copies texts that are parts of a row, which would otherwise stay in memory whole.
func detach(texts ...*string) {
	for _, text := range texts {
		*text = strings.Clone(*text)
	}
}

// Whole returns the item with its texts.
func (it *Item) Whole() (_ *Item, err error) {
	if it.spool == nil {
		return it, nil
	}
	whole := *it
	whole.spool = nil
	whole.Case, whole.Answer, err = it.spool.Read(it.spooledAt)
	if err != nil {
		return nil, err
	}
	whole.Case.Split = it.Case.Split // a later row may have put it in the control set
	return &whole, nil
}
