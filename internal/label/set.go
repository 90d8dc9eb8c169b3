package label

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
)

// A Set is the labels of a suite, by what they are about.
type Set struct {
	// Items are in the order of the files.
	Items []*Item
	// Outdated holds the keys of the reviews that were given under another rubric.
	Outdated []eval.LabelKey
	SetAside eval.SetAside
}

// Items returns the items of [Files.Load].
func (f *Files) Items(origins ...Origin) ([]*Item, error) {
	set, err := f.Load(origins...)
	return set.Items, err
}

// Load reads and groups the labels of the given origins, or of all. With an error, the set is empty.
func (f *Files) Load(origins ...Origin) (Set, error) {
	var problems problem.List
	g := f.newGrouping()
	for l, err := range f.Read(origins...) {
		if !problems.Add(err) {
			g.add(l)
		}
	}
	if err := problems.Err(); err != nil {
		return Set{}, err
	}
	return g.finish(), nil
}

// An itemKey is the same for all the labels of one item.
type itemKey struct {
	eval.LabelKey
	origin Origin
}

func (l *Label) itemKey() itemKey {
	if l.Origin.IsBlind() {
		return itemKey{l.Key(), Chosen}
	}
	return itemKey{l.Key(), l.Origin}
}

// A grouping makes a set of the labels that are added to it.
type grouping struct {
	files    *Files
	set      Set
	index    map[itemKey]*Item
	outdated []*Label
}

func (f *Files) newGrouping() *grouping { return &grouping{files: f, index: map[itemKey]*Item{}} }

// add returns the item that the label starts, or nil if it starts none.
func (g *grouping) add(l *Label) (started *Item) {
	switch l.Standing {
	case Outdated:
		g.outdated = append(g.outdated, l)
		return nil
	case Gone, Rescaled:
		g.set.SetAside = g.files.AddUnused(g.set.SetAside, l)
		return nil
	}
	key := l.itemKey()
	if it := g.index[key]; it != nil {
		it.add(l)
		return nil
	}
	started = newItem(l, key.LabelKey)
	g.index[key], g.set.Items = started, append(g.set.Items, started)
	return started
}

func (g *grouping) finish() Set {
	for _, l := range g.outdated {
		key := l.Key()
		g.set.Outdated = append(g.set.Outdated, key)
		if it := g.index[itemKey{key, Review}]; it != nil {
			it.withdrawBefore(l)
		}
	}
	for _, it := range g.set.Items {
		it.decide()
	}
	shareObjections(g.set.Items)
	return g.set
}

// shareObjections adds a review that was written by hand, with parts left out, and does not pass, to each
// fuller item that it may be about. Otherwise another reviewer would overrule it without knowing.
func shareObjections(items []*Item) {
	objections := map[eval.LabelKey][]*Item{}
	for _, it := range items {
		if it.Origin == Review && it.objects() {
			objections[it.key.ByText()] = append(objections[it.key.ByText()], it)
		}
	}
	for _, it := range items {
		for _, partial := range objections[it.key.ByText()] {
			if it.Origin != Review || it == partial || !eval.DigestsMatch(eval.OpenDigest(partial.key.Digest), it.key.Digest) {
				continue
			}
			for _, l := range partial.voices() {
				it.hear(l.About(&it.Subject))
			}
			it.decide()
		}
	}
}

// AddUnused counts a label that is [Gone] or [Rescaled].
func (f *Files) AddUnused(aside eval.SetAside, l *Label) eval.SetAside {
	i := slices.IndexFunc(aside, func(u eval.UnusedLabels) bool { return strings.EqualFold(u.Criterion, l.Criterion) })
	if i >= 0 {
		aside[i].Labels++
		return aside
	}
	place := l.Place
	if relative, err := filepath.Rel(f.Dir, place.File); err == nil {
		place.File = relative
	}
	unused := eval.UnusedLabels{Criterion: l.Criterion, Labels: 1, Place: place.String()}
	if l.Standing == Rescaled {
		unused.Rescaled = true
	} else {
		_, unknown := f.Criterion(l.Criterion, l.IsPair())
		unused.Builtin, unused.Nearest = unknown == nil, problem.Nearest(l.Criterion, f.Criteria)
	}
	return append(aside, unused)
}
