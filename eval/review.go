package eval

import "slices"

// SetReviews replaces the header's reviews. Of two with one key, the later holds. It must not run beside
// [Header.Resolve].
func (h *Header) SetReviews(reviews []Label) {
	h.Reviews = reviews
	h.reviewIndex.Store(nil)
}

// Review returns the review that holds for one of the run's answers, or nil.
func (h *Header) Review(key LabelKey) *Label { return h.review(key, h.UID) }

// review returns the review that applies to an answer, or nil. runs has the UIDs of the runs that the answer is from.
// An exact match of the digest wins, and among partial matches the worst verdict does.
func (h *Header) review(key LabelKey, runs ...string) *Label {
	if len(h.Reviews) == 0 {
		return nil
	}
	var found, byText *Label
	candidates := h.reviewsByText()[key.ByText()]
	for _, r := range candidates {
		if IsTextDigest(r.Digest) {
			byText = r
		}
	}
	onlyByText := true
	for _, r := range slices.Backward(candidates) {
		if IsTextDigest(r.Digest) {
			continue
		}
		onlyByText = false
		switch {
		case r.Digest == key.Digest:
			return r
		case !DigestsMatch(r.Digest, key.Digest):
		case IsTextDigest(key.Digest) && byText == nil && !r.holdsByText(runs):
		case found == nil || Worse(found.Outcome, r.Outcome) != found.Outcome:
			found = r
		}
	}
	if onlyByText { // the run started with it, and no label file says which answer it was about
		return byText
	}
	return found
}

// holdsByText reports whether a review applies to an answer that is known only by the digest of its text. A review that
// was written for that very run always applies. Any other may fail the answer, but never pass it.
func (l *Label) holdsByText(runs []string) bool {
	if slices.ContainsFunc(l.Runs, func(run string) bool { return slices.Contains(runs, run) }) {
		return true
	}
	return l.Outcome != Pass && !hasActions(l.Digest)
}

func (h *Header) reviewsByText() map[LabelKey][]*Label {
	if index := h.reviewIndex.Load(); index != nil {
		return *index
	}
	index := map[LabelKey][]*Label{}
	for i := range h.Reviews {
		r := &h.Reviews[i]
		replaced := func(earlier *Label) bool { return earlier.Digest == r.Digest }
		index[r.ByText()] = append(slices.DeleteFunc(index[r.ByText()], replaced), r)
	}
	h.reviewIndex.Store(&index)
	return index
}
