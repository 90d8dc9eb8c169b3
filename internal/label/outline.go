package label

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/problem"
)

// An Outline stands for an [Item] whose rows wait on disk, so that many of them take little memory.
type Outline struct {
	*Traits
	rows []dataset.Span
}

// Traits are what items are chosen and counted by. Outlines with the same traits share them, so they must not be changed.
type Traits struct {
	Criterion string
	Origin    Origin
	Reference Verdict
	Mean      *float64
	Runs      []string
	Tags      []string
	// Bucket, Locale and Split are the case's, as are Tags.
	Bucket, Locale, Split string
	// IsPair and IsSplit are [Subject.IsPair] and [Item.Split].
	IsPair, IsSplit bool

	from *outliner
	// review is the item of an outline that has no rows. What a review decides depends on other reviews, so they all
	// stay in memory.
	review *Item
}

// LoadOutlines is [Files.Load] for labels that may not fit in memory. The outlines last as long as the spool.
func (f *Files) LoadOutlines(spool *dataset.Spool) ([]*Outline, eval.SetAside, error) {
	paths, err := f.Paths()
	if err != nil {
		return nil, nil, err
	}
	from := &outliner{files: f, spool: spool, traits: map[string]*Traits{}}
	reading := outlineReading{outliner: from, others: f.newGrouping(), index: map[string]*Outline{}}
	var problems problem.List
	for row, err := range f.rows(paths) {
		if !problems.Add(err) {
			problems.Add(row.Place.Wrap(reading.add(row)))
		}
	}
	if err := problems.Err(); err != nil {
		return nil, nil, err
	}
	if err := spool.Flush(); err != nil {
		return nil, nil, err
	}
	setAside := reading.others.finish().SetAside
	for _, o := range reading.outlines {
		if err := from.settle(o); err != nil {
			return nil, nil, err
		}
	}
	return reading.outlines, setAside, nil
}

// An outliner is what the outlines of one reading share.
type outliner struct {
	files  *Files
	spool  *dataset.Spool
	traits map[string]*Traits
}

// An outlineReading is [Files.LoadOutlines] under way.
type outlineReading struct {
	*outliner
	outlines []*Outline
	// index is by the hash of an [itemKey].
	index map[string]*Outline
	// others takes the reviews, and the labels that do not count.
	others *grouping
}

// add gives an outline the traits of its first row.
func (r *outlineReading) add(row *dataset.Row) error {
	l, err := r.files.label(row, nil)
	if err != nil {
		return err
	}
	if l.Origin == Review || l.Standing != "" {
		if started := r.others.add(l); started != nil {
			r.outlines = append(r.outlines, &Outline{Traits: &Traits{review: started}})
		}
		return nil
	}
	at, err := r.spool.AddRow(row)
	if err != nil {
		return err
	}
	key := l.itemKey()
	hash := eval.Fingerprint(key.Case, key.Criterion, key.Digest, string(key.origin))
	if o := r.index[hash]; o != nil {
		o.rows = append(o.rows, at)
		return nil
	}
	it := newItem(l, key.LabelKey)
	it.decide()
	o := &Outline{Traits: r.traitsOf(it), rows: []dataset.Span{at}}
	r.index[hash], r.outlines = o, append(r.outlines, o)
	return nil
}

// settle gives an outline the traits of all its labels, once they are read.
func (from *outliner) settle(o *Outline) error {
	if len(o.rows) == 1 {
		return nil
	}
	it, err := o.Whole()
	if err != nil {
		return err
	}
	o.Traits = from.traitsOf(it)
	if o.rows == nil {
		o.Traits = new(*o.Traits)
		o.review = it
	}
	return nil
}

func (from *outliner) traitsOf(it *Item) *Traits {
	c, mean := it.Case, ""
	if it.Mean != nil {
		mean = fmt.Sprint(*it.Mean)
	}
	words := []string{
		it.Criterion, string(it.Origin), string(it.Reference.Outcome), it.Reference.String(), mean,
		c.Bucket, c.Locale, c.Split, fmt.Sprint(it.IsPair(), it.Split(), len(it.Runs)),
	}
	key := eval.Fingerprint(slices.Concat(words, it.Runs, c.Tags)...)
	if from.traits[key] == nil {
		t := &Traits{
			Criterion: it.Criterion, Origin: it.Origin, Reference: it.Reference, Mean: it.Mean, Runs: it.Runs,
			Bucket: c.Bucket, Locale: c.Locale, Split: c.Split, Tags: slices.Clone(c.Tags),
			IsPair: it.IsPair(), IsSplit: it.Split(), from: from,
		}
		detach(&t.Criterion, &t.Bucket, &t.Locale, &t.Split)
		for i := range t.Tags {
			detach(&t.Tags[i])
		}
		from.traits[key] = t
	}
	return from.traits[key]
}

// detach copies texts that are parts of a row, which would otherwise stay in memory whole.
func detach(texts ...*string) {
	for _, text := range texts {
		*text = strings.Clone(*text)
	}
}

// Whole returns the item, which it reads from its rows anew. It is safe for concurrent use.
func (o *Outline) Whole() (it *Item, err error) {
	if o.review != nil {
		return o.review, nil
	}
	for _, at := range o.rows {
		row, err := o.from.spool.ReadRow(at)
		if err != nil {
			return nil, err
		}
		l, err := o.from.files.label(row, nil)
		if err != nil {
			return nil, row.Place.Wrap(err)
		}
		if it == nil {
			it = newItem(l, l.Key())
		} else {
			it.add(l)
		}
	}
	it.decide()
	return it, nil
}
