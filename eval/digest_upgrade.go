package eval

import "strings"

// Early releases stored a digest of the answer's text alone. This file brings those digests up to date.

// IsTextDigest reports whether a digest is of the text alone, as in files of the first formats.
func IsTextDigest(digest string) bool {
	return digest != "" && !strings.Contains(digest, partSeparator)
}

// CompleteDigests gives whole digests to a trial that was saved with digests of the text alone, if it has
// its texts.
func (t *Trial) CompleteDigests() {
	if !IsTextDigest(t.Digest) || t.Case == nil || t.Answer == nil || t.Concealed {
		return
	}
	t.Digest = Digest(t.Case, t.Answer)
	for i := range t.Preferences {
		p := &t.Preferences[i]
		if !IsTextDigest(p.Digest) {
			continue
		}
		first, second := actionsDigest(t.Answer), unknownPart // the old answer is not at hand
		if p.Reversed {
			first, second = second, first
		}
		p.Digest = strings.Join([]string{p.Digest, caseDigest(t.Case), first, second}, partSeparator)
	}
}

// CompleteDigests is [Trial.CompleteDigests] for a pair.
func (p *Pair) CompleteDigests() {
	if p.Texts == nil || p.Texts.Case == nil || p.Texts.Old == nil || p.Texts.New == nil {
		return
	}
	for i := range p.Preferences {
		if pref := &p.Preferences[i]; IsTextDigest(pref.Digest) {
			pref.Digest, pref.Reversed = PairDigest(p.Texts.Case, p.Texts.New, p.Texts.Old)
		}
	}
}
