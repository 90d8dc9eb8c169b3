package eval

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"unsafe"
)

// Fingerprint returns a short hash of parts, which also depends on where each one ends.
func Fingerprint(parts ...string) string {
	h := sha256.New()
	var buf [sha256.Size]byte
	for _, p := range parts {
		h.Write(binary.LittleEndian.AppendUint64(buf[:0], uint64(len(p))))
		h.Write(unsafe.Slice(unsafe.StringData(p), len(p))) // answers are large; a hash only reads
	}
	return hex.EncodeToString(h.Sum(buf[:0])[:12])
}

// UniformHash returns a number from 0 up to 1 that depends on parts alone, and is as good as drawn at random.
// It makes a choice, such as the holdout, that is the same on every machine and as cases come and go.
func UniformHash(parts ...string) float64 {
	n, _ := strconv.ParseUint(Fingerprint(parts...)[:13], 16, 64) // 13 digits are 52 bits
	return float64(n) / (1 << 52)
}

// SuiteFingerprint changes with the target, the judge, any grader, which cases each one grades, and
// any rule. Time-outs, concurrency and comments leave it as it is.
func (h *Header) SuiteFingerprint() string {
	rules, _ := json.Marshal([]any{h.Rules, h.Policy}) // plain data, which always encodes
	parts := []string{h.Target.Fingerprint, h.JudgeFingerprint(), string(rules), h.Comparing.Fingerprint()}
	for _, g := range h.Graders {
		parts = append(parts, g.Name, g.Fingerprint)
	}
	if h.Simulator != nil {
		parts = append(parts, h.Simulator.Fingerprint)
	}
	byBucket := map[string]bool{}
	for i := range h.Plan {
		if key := Fingerprint(append([]string{h.Plan[i].Bucket}, h.Plan[i].Graders...)...); !byBucket[key] {
			byBucket[key], parts = true, append(parts, key)
		}
	}
	return Fingerprint(parts...)
}

// JudgeFingerprint changes with the model or parameters of any judge, or any member of a panel.
func (h *Header) JudgeFingerprint() string {
	fingerprint := PanelFingerprint(h.Judges)
	for _, g := range h.Graders {
		if g.Judges != nil {
			fingerprint = Fingerprint(fingerprint, g.Name, PanelFingerprint(g.Judges))
		}
	}
	return fingerprint
}

// JudgesOf returns a criterion's own judges, or else the suite's.
func (g *GraderInfo) JudgesOf(suite []PartInfo) []PartInfo {
	if g != nil && g.Judges != nil {
		return g.Judges
	}
	return suite
}

// AllJudges returns the suite's judges and those of single criteria, each once.
func (h *Header) AllJudges() []PartInfo {
	all := slices.Clone(h.Judges)
	for _, g := range h.Graders {
		for _, j := range g.Judges {
			if !slices.ContainsFunc(all, func(known PartInfo) bool { return known.Fingerprint == j.Fingerprint }) {
				all = append(all, j)
			}
		}
	}
	return all
}

// PanelFingerprint identifies a judge or a panel, whatever the order of its members.
func PanelFingerprint(judges []PartInfo) string {
	parts := make([]string, len(judges))
	for i, j := range judges {
		parts[i] = j.Fingerprint
	}
	slices.Sort(parts)
	return Fingerprint(parts...)
}
