package label

import (
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
)

// LoadOutlines is [Files.Load] for labels whose texts may not fit in memory. An item of one answer has no
// answer, and of its case only the id, bucket, locale and split. [Item.Whole] reads the rest from the spool.
func (f *Files) LoadOutlines(spool *dataset.Spool) (Set, error) {
	set, err := f.load(spool, nil)
	if err != nil {
		return Set{}, err
	}
	return set, spool.Flush()
}

// outline moves the item's texts to a spool. A pair keeps them, since they tell its order.
func (it *Item) outline(spool *dataset.Spool) (err error) {
	if spool == nil || it.IsPair() {
		return nil
	}
	it.spooledAt, err = spool.Add(it.Case, it.Answer)
	c := it.Case
	it.spool, it.Answer = spool, nil
	it.Case = &eval.Case{ID: c.ID, Bucket: c.Bucket, Locale: c.Locale, Split: c.Split}
	detach(&it.Case.Bucket, &it.Case.Locale, &it.Case.Split, &it.Criterion)
	return err
}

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
