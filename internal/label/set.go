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
func (f *Files) Load(origins ...Origin) (Set, error) { return f.load(nil, origins) }

func (f *Files) load(outlines *outliner, origins []Origin) (Set, error) {
	type itemKey struct {
		eval.LabelKey
		origin Origin
	}
	var set Set
	var problems problem.List
	var outdated []*Label
	index := map[itemKey]*Item{}
	for l, err := range f.Read(origins...) {
		if problems.Add(err) {
			continue
		}
		switch l.Standing {
		case Outdated:
			outdated = append(outdated, l)
			continue
		case Gone, Rescaled:
			set.SetAside = f.AddUnused(set.SetAside, l)
			continue
		}
		key := itemKey{l.Key(), l.Origin}
		if l.Origin.IsBlind() {
			key.origin = Chosen
		}
		if index[key] == nil {
			index[key] = &Item{Subject: l.Subject, Origin: l.Origin, Place: l.Place, key: key.LabelKey}
			set.Items = append(set.Items, index[key])
			problems.Add(outlines.outline(index[key]))
		}
		index[key].add(l)
	}
	if err := problems.Err(); err != nil {
		return Set{}, err
	}
	for _, l := range outdated {
		key := l.Key()
		set.Outdated = append(set.Outdated, key)
		if it := index[itemKey{key, Review}]; it != nil {
			it.withdrawBefore(l)
		}
	}
	for _, it := range set.Items {
		it.decide()
	}
	shareObjections(set.Items)
	return set, nil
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
