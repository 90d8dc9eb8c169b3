package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/segmentio/encoding/json"

	"github.com/gavel-eval/gavel/eval"
)

// partSize is the most cases in one row of a plan.
const partSize = 2000

// A planPart is one row of a plan. Most cases differ only in their id, fingerprint and line, so the rest is kept once
// for each kind of case.
type planPart struct {
	Kinds []json.RawMessage `json:"kinds"`
	// These have an item for each case. Kind is an index of Kinds.
	Kind         []int    `json:"kind"`
	IDs          []string `json:"ids"`
	Fingerprints []string `json:"fingerprints"`
	Lines        []int    `json:"lines"`
}

// placeOfFingerprint is that of a row before a plan of several parts, which holds their fingerprint. Plans that were
// stored up to schema 13 have none.
const placeOfFingerprint = -1

func insertPlan(h *eval.Header) (statements []statement, err error) {
	const insert = `INSERT INTO plans (run_id, place, cases) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`
	var parts []string
	for cases := range slices.Chunk(h.Plan, partSize) {
		part, err := encodePlanPart(cases)
		if err != nil {
			return nil, err
		}
		statements, parts = append(statements, stmt(insert, h.ID, len(parts)*partSize, part)), append(parts, part)
	}
	if len(parts) > 1 {
		statements = append(statements, stmt(insert, h.ID, placeOfFingerprint, eval.Fingerprint(parts...)))
	}
	return statements, nil
}

func encodePlanPart(cases []eval.Planned) (_ string, err error) {
	var part planPart
	var p eval.Planned
	var text []byte
	kinds := map[string]int{}
	for _, p = range cases {
		part.IDs, part.Fingerprints = append(part.IDs, p.ID), append(part.Fingerprints, p.Fingerprint)
		part.Lines = append(part.Lines, p.Line)
		p.ID, p.Fingerprint, p.Line = "", "", 0
		if text, err = json.Append(text[:0], &p, 0); err != nil {
			return "", err
		}
		kind, isKnown := kinds[string(text)]
		if !isKnown {
			kind = len(part.Kinds)
			kinds[string(text)], part.Kinds = kind, append(part.Kinds, bytes.Clone(text))
		}
		part.Kind = append(part.Kind, kind)
	}
	return encode(&part)
}

// A lastPlan is the large plan that was read last, for as long as its run is open. The runs of one suite often have the
// same plan, and those of an experiment always do, so they share its memory and the time to read it.
type lastPlan struct {
	// mu is held while a plan is read, so that runs which are opened together read theirs once.
	mu          sync.Mutex
	fingerprint string
	header      weak.Pointer[eval.Header]
}

func (s *Store) readPlan(ctx context.Context, h *eval.Header) error {
	var fingerprint string
	_, err := s.row(ctx, stmt(`SELECT cases FROM plans WHERE run_id = $1 AND place = $2`, h.ID, placeOfFingerprint),
		&fingerprint)
	if err != nil {
		return err
	}
	if fingerprint == "" {
		return s.readPlanParts(ctx, h)
	}
	last := &s.lastPlan
	last.mu.Lock()
	defer last.mu.Unlock()
	if other := last.header.Value(); other != nil && last.fingerprint == fingerprint {
		h.SharePlan(other)
		return nil
	}
	if err := s.readPlanParts(ctx, h); err != nil {
		return err
	}
	last.fingerprint, last.header = fingerprint, weak.Make(h)
	return nil
}

func (s *Store) readPlanParts(ctx context.Context, h *eval.Header) error {
	const ofParts = ` FROM plans WHERE run_id = $1 AND place >= 0`
	var count, lastPlace int
	_, err := s.row(ctx, stmt(`SELECT COUNT(*), COALESCE(MAX(place), 0)`+ofParts, h.ID), &count, &lastPlace)
	if err != nil {
		return err
	}
	if count > 1 {
		h.Plan = make([]eval.Planned, 0, min(count*partSize, lastPlace+partSize))
	}
	var text sql.RawBytes
	var part planPart
	scan := func(rows *sql.Rows) ([]eval.Planned, error) {
		if err := rows.Scan(&text); err != nil {
			return nil, err
		}
		return part.appendTo(h.Plan, text)
	}
	for plan, err := range query(ctx, s, scan, `SELECT cases`+ofParts+` ORDER BY place`, h.ID) {
		if err != nil {
			return err
		}
		h.Plan = plan
	}
	return nil
}

var errDamagedPlan = errors.New("a run's plan is damaged")

// appendTo decodes a part, into the memory of the one before, and appends its cases to a plan.
func (part *planPart) appendTo(plan []eval.Planned, text []byte) ([]eval.Planned, error) {
	if bytes.HasPrefix(text, []byte("[")) { // up to schema 13, a part is a plain list of cases
		var cases []eval.Planned
		err := json.Unmarshal(text, &cases)
		return append(plan, compact(cases)...), err
	}
	if _, err := json.Parse(text, part, json.ZeroCopy); err != nil {
		return nil, err
	}
	kinds := make([]eval.Planned, len(part.Kinds))
	for i, kind := range part.Kinds {
		if err := json.Unmarshal(kind, &kinds[i]); err != nil {
			return nil, err
		}
	}
	n := len(part.Kind)
	if len(part.IDs) != n || len(part.Fingerprints) != n || len(part.Lines) != n {
		return nil, errDamagedPlan
	}
	plan, kinds = slices.Grow(plan, n), compact(kinds)
	copyTogether(part.IDs)
	copyTogether(part.Fingerprints)
	for i, kind := range part.Kind {
		if kind < 0 || kind >= len(kinds) {
			return nil, errDamagedPlan
		}
		p := kinds[kind]
		p.ID, p.Fingerprint, p.Line = part.IDs[i], part.Fingerprints[i], part.Lines[i]
		plan = append(plan, p)
	}
	return plan, nil
}

// copyTogether replaces texts by copies that take one allocation in all.
func copyTogether(texts []string) {
	var all strings.Builder
	size := 0
	for _, text := range texts {
		size += len(text)
	}
	all.Grow(size)
	for i, text := range texts {
		from := all.Len()
		all.WriteString(text)
		texts[i] = all.String()[from:]
	}
}

// compact is [eval.Compact] with nil for every empty list.
func compact(cases []eval.Planned) []eval.Planned {
	for i := range cases {
		p := &cases[i]
		p.Tags, p.Graders, p.Trials = orNil(p.Tags), orNil(p.Graders), orNil(p.Trials)
	}
	return eval.Compact(cases)
}
