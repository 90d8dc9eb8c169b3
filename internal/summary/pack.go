package summary

import (
	"bytes"
	"context"
	"encoding/gob"
	"iter"
	"slices"

	"github.com/segmentio/encoding/json"

	"github.com/gavel-eval/gavel/eval"
)

// casesInPart bounds the memory that packing and unpacking take.
const casesInPart = 2000

// A part holds the results of some cases, in the order of the plan. Most results differ only in their digests, times
// and usage. Those are kept in columns, and the rest once for each kind of result.
type part struct {
	// From is the position of the first case.
	From int
	// Reviews has, by case, the fingerprint of the reviews that its results were made under.
	Reviews map[string]string
	// Totals is set in the first part. It and Kinds, which holds results, are JSON, since gob takes a level of 0 for none.
	Totals []byte
	Kinds  [][]byte
	Usages []eval.Usage

	// The columns have an item for each result. Kind is an index of Kinds, and App and Judge are indexes of Usages or -1.
	Kind, App, Judge          []int
	Digests                   []string
	Gists, Inputs             []uint64
	Latencies, JudgeLatencies []float64
}

// totals are the figures that results are not enough for. No review changes them.
type totals struct {
	Usage    Usage
	Panels   map[string]*Panel
	Cascades map[string]*Cascade
}

// Pack yields the summary in parts, for [Unpack] in the same build of Gavel.
func (s *Summary) Pack() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		reviews := reviewsByCase(s.Header)
		for from := 0; from < len(s.Cases); from += casesInPart {
			if !yield(s.packPart(from, reviews)) {
				return
			}
		}
	}
}

func (s *Summary) casesOfPart(from int) []Case {
	return s.Cases[from:min(from+casesInPart, len(s.Cases))]
}

func (s *Summary) packPart(from int, reviews map[string]string) (_ []byte, err error) {
	p := packer{
		part:   part{From: from, Reviews: map[string]string{}},
		kinds:  map[string]int{},
		usages: map[eval.Usage]int{},
	}
	if from == 0 {
		if p.Totals, err = json.Marshal(totals{s.Usage, s.Panels, s.Cascades}); err != nil {
			return nil, err
		}
	}
	for _, c := range s.casesOfPart(from) {
		if reviews[c.ID] != "" {
			p.Reviews[c.ID] = reviews[c.ID]
		}
		for i := range c.Results {
			if err := p.add(&c.Results[i]); err != nil {
				return nil, err
			}
		}
	}
	var packed bytes.Buffer
	err = gob.NewEncoder(&packed).Encode(&p.part)
	return packed.Bytes(), err
}

// A packer fills a part.
type packer struct {
	part
	// kinds and usages index the part's lists.
	kinds  map[string]int
	usages map[eval.Usage]int
	// kind and text are memory for the result at hand.
	kind Result
	text []byte
}

func (p *packer) add(r *Result) (err error) {
	p.App, p.Judge = append(p.App, p.indexOf(r.App)), append(p.Judge, p.indexOf(r.Judge))
	p.Digests, p.Gists, p.Inputs = append(p.Digests, r.Digest), append(p.Gists, r.gist), append(p.Inputs, r.input)
	p.Latencies, p.JudgeLatencies = append(p.Latencies, r.LatencyMS), append(p.JudgeLatencies, r.JudgeLatencyMS)

	p.kind = *r
	p.kind.App, p.kind.Judge, p.kind.Digest, p.kind.LatencyMS, p.kind.JudgeLatencyMS = nil, nil, "", 0, 0
	p.text, err = json.Append(p.text[:0], &p.kind, json.SortMapKeys)
	kind, isKnown := p.kinds[string(p.text)]
	if !isKnown {
		kind = len(p.Kinds)
		p.kinds[string(p.text)], p.Kinds = kind, append(p.Kinds, bytes.Clone(p.text))
	}
	p.Kind = append(p.Kind, kind)
	return err
}

func (p *packer) indexOf(u *eval.Usage) int {
	if u == nil {
		return -1
	}
	index, isKnown := p.usages[*u]
	if !isKnown {
		index = len(p.Usages)
		p.usages[*u], p.Usages = index, append(p.Usages, *u)
	}
	return index
}

// Unpack returns what [Of] would, from the parts that [Summary.Pack] gave for the same trials, calibration and policy.
// It reads only the cases whose reviews have changed since, and counts them. The summary is nil, with no error, if a
// part is missing or damaged.
func Unpack(ctx context.Context, run eval.Run, parts iter.Seq2[[]byte, error]) (_ *Summary, reread int, err error) {
	var s *Summary
	var p part
	h, from := run.Header(), 0
	reviews, changed := reviewsByCase(h), map[string]bool{}
	for packed, err := range parts {
		if err != nil {
			return nil, 0, err
		}
		if s == nil {
			s = New(h)
		}
		p.empty()
		if gob.NewDecoder(bytes.NewReader(packed)).Decode(&p) != nil || p.From != from || !s.unpackPart(&p) {
			return nil, 0, nil
		}
		for _, c := range s.casesOfPart(from) {
			if reviews[c.ID] != p.Reviews[c.ID] {
				changed[c.ID] = true
			}
		}
		from += len(s.casesOfPart(from))
	}
	if s == nil || from < len(s.Cases) {
		return nil, 0, nil
	}
	if len(changed) == 0 {
		s.figure()
		return s, 0, nil
	}
	s, err = s.withCasesReread(ctx, run, h, changed)
	return s, len(changed), err
}

// empty keeps the memory of the columns for the next part. Results point into the other lists.
func (p *part) empty() {
	*p = part{
		Kind: p.Kind[:0], App: p.App[:0], Judge: p.Judge[:0], Digests: p.Digests[:0],
		Gists: p.Gists[:0], Inputs: p.Inputs[:0], Latencies: p.Latencies[:0], JudgeLatencies: p.JudgeLatencies[:0],
	}
}

// unpackPart reports whether the part could be read.
func (s *Summary) unpackPart(p *part) bool {
	if p.From == 0 {
		var t totals
		if json.Unmarshal(p.Totals, &t) != nil {
			return false
		}
		s.Usage, s.Panels, s.Cascades = t.Usage, t.Panels, t.Cascades
	}
	cases, results := s.casesOfPart(p.From), 0
	for _, c := range cases {
		results += len(c.Results)
	}
	kinds, err := decodeKinds(p.Kinds)
	if err != nil || !p.holds(results) {
		return false
	}
	i := 0
	for _, c := range cases {
		for j := range c.Results {
			r := &c.Results[j]
			*r = kinds[p.Kind[i]]
			r.Digest, r.gist, r.input = p.Digests[i], p.Gists[i], p.Inputs[i]
			r.LatencyMS, r.JudgeLatencyMS = p.Latencies[i], p.JudgeLatencies[i]
			r.App, r.Judge = p.usage(p.App[i]), p.usage(p.Judge[i])
			i++
		}
	}
	return true
}

func (p *part) usage(index int) *eval.Usage {
	if index < 0 {
		return nil
	}
	return &p.Usages[index]
}

// holds reports whether each column has so many results, and every index is in its list.
func (p *part) holds(results int) bool {
	lengths := []int{
		len(p.Kind), len(p.App), len(p.Judge), len(p.Digests),
		len(p.Gists), len(p.Inputs), len(p.Latencies), len(p.JudgeLatencies),
	}
	within := func(list []int, low, high int) bool {
		return !slices.ContainsFunc(list, func(n int) bool { return n < low || n > high })
	}
	return within(lengths, results, results) && within(p.Kind, 0, len(p.Kinds)-1) &&
		within(p.App, -1, len(p.Usages)-1) && within(p.Judge, -1, len(p.Usages)-1)
}

func decodeKinds(texts [][]byte) ([]Result, error) {
	kinds := make([]Result, len(texts))
	for i, text := range texts {
		r := &kinds[i]
		if err := json.Unmarshal(text, r); err != nil {
			return nil, err
		}
		// The decoder leaves room for ten items in each list, and where judges give scores every result is a kind.
		r.Marks, r.Preferences = slices.Clone(r.Marks), slices.Clone(r.Preferences)
		for j := range r.Preferences {
			r.Preferences[j].Orders = slices.Clone(r.Preferences[j].Orders)
		}
	}
	return kinds, nil
}

// reviewsByCase returns the fingerprint of the reviews of each case that has any.
func reviewsByCase(h *eval.Header) map[string]string {
	fingerprints := map[string]string{}
	for i := range h.Reviews {
		review := &h.Reviews[i]
		text, _ := json.Marshal(review) // plain data, which always encodes
		fingerprints[review.Case] = eval.Fingerprint(fingerprints[review.Case], string(text))
	}
	return fingerprints
}
