package summary

import (
	"slices"

	"github.com/gavel-eval/gavel/eval"
)

// Reviews says how people's reviews bear on a run's answers.
type Reviews struct {
	// Applied counts those that decide a grade or a preference. Later is how many of them were made, or
	// changed, after the run started.
	Applied int `json:"applied"`
	Later   int `json:"later"`
	// Lapsed counts, by the reason, the grades that were once reviewed and that no review decides now.
	Lapsed map[eval.Lapse]int `json:"lapsed"`

	lapses map[eval.LabelKey]eval.Lapse
}

// LapseOf says why an earlier review does not decide a grade, or returns "" if there was none.
func (r *Reviews) LapseOf(key eval.LabelKey) eval.Lapse { return r.lapses[key] }

// countReviews looks only at the cases that have a review.
func (s *Summary) countReviews() {
	h := s.Header
	s.Reviews = Reviews{Lapsed: map[eval.Lapse]int{}}
	byCase := map[string][]pastReview{}
	for i := range h.Reviews {
		byCase[h.Reviews[i].Case] = append(byCase[h.Reviews[i].Case], pastReview{LabelKey: h.Reviews[i].LabelKey})
	}
	for _, key := range h.Outdated {
		byCase[key.Case] = append(byCase[key.Case], pastReview{LabelKey: key, outdated: true})
	}
	for id, reviews := range byCase {
		if c := s.Case(id); c != nil {
			s.countReviewsOf(c, reviews)
		}
	}
}

// A pastReview is a review of a case, which may or may not apply.
type pastReview struct {
	eval.LabelKey
	outdated bool
}

func (s *Summary) countReviewsOf(c *Case, reviews []pastReview) {
	var applied []*eval.Label
	var open []eval.LabelKey
	for _, key := range reviewableKeys(c) {
		review := s.Header.Review(key)
		if review == nil {
			open = append(open, key)
		} else if !slices.Contains(applied, review) {
			applied = append(applied, review)
		}
	}
	for _, review := range applied {
		s.Reviews.Applied++
		if review.Later {
			s.Reviews.Later++
		}
	}
	reviews = slices.DeleteFunc(reviews, func(past pastReview) bool {
		return slices.ContainsFunc(applied, func(l *eval.Label) bool { return l.LabelKey == past.LabelKey })
	})
	nearest := map[string]int{} // by criterion, the position in eval.Lapses
	for _, key := range open {
		for _, past := range reviews {
			lapse := eval.DigestChange(past.Digest, key.Digest)
			if lapse == "" && past.outdated {
				lapse = eval.RubricChanged
			}
			if lapse == "" || past.Criterion != key.Criterion ||
				eval.IsPairDigest(past.Digest) != eval.IsPairDigest(key.Digest) {
				continue
			}
			rank := slices.Index(eval.Lapses, lapse)
			if known, ok := nearest[key.Criterion]; !ok || rank < known {
				nearest[key.Criterion] = rank
			}
			s.Reviews.noteLapse(key, lapse)
		}
	}
	for _, rank := range nearest {
		s.Reviews.Lapsed[eval.Lapses[rank]]++
	}
}

// noteLapse keeps a grade's nearest miss.
func (r *Reviews) noteLapse(key eval.LabelKey, lapse eval.Lapse) {
	if r.lapses == nil {
		r.lapses = map[eval.LabelKey]eval.Lapse{}
	}
	known, isKnown := r.lapses[key]
	if !isKnown || slices.Index(eval.Lapses, lapse) < slices.Index(eval.Lapses, known) {
		r.lapses[key] = lapse
	}
}

// reviewableKeys returns the key of each grade and preference that a review would decide.
func reviewableKeys(c *Case) (keys []eval.LabelKey) {
	for _, r := range c.Results {
		for j, mark := range r.Marks {
			if r.IsGraded(mark) {
				keys = append(keys, eval.LabelKey{Case: c.ID, Criterion: c.Graders[j], Digest: r.Digest})
			}
		}
		for _, p := range r.Preferences {
			if p.Digest != "" {
				keys = append(keys, eval.LabelKey{Case: c.ID, Criterion: p.Criterion, Digest: p.Digest})
			}
		}
	}
	return keys
}
