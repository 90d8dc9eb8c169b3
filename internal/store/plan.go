package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"slices"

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

func insertPlan(h *eval.Header) (statements []statement, err error) {
	const insert = `INSERT INTO plans (run_id, place, cases) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`
	for cases := range slices.Chunk(h.Plan, partSize) {
		text, err := encodePlanPart(cases)
		if err != nil {
			return nil, err
		}
		statements = append(statements, stmt(insert, h.ID, len(statements)*partSize, text))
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

func (s *Store) readPlan(ctx context.Context, h *eval.Header) error {
	var parts int
	if _, err := s.row(ctx, stmt(`SELECT COUNT(*) FROM plans WHERE run_id = $1`, h.ID), &parts); err != nil {
		return err
	}
	var text sql.RawBytes
	var part planPart
	scan := func(rows *sql.Rows) ([]eval.Planned, error) {
		if err := rows.Scan(&text); err != nil {
			return nil, err
		}
		return part.appendTo(h.Plan, text, parts)
	}
	for plan, err := range query(ctx, s, scan, `SELECT cases FROM plans WHERE run_id = $1 ORDER BY place`, h.ID) {
		if err != nil {
			return err
		}
		h.Plan = plan
	}
	return nil
}

var errDamagedPlan = errors.New("a run's plan is damaged")

// appendTo decodes one of so many parts, into the memory of the one before, and appends its cases to a plan.
func (part *planPart) appendTo(plan []eval.Planned, text []byte, parts int) ([]eval.Planned, error) {
	if bytes.HasPrefix(text, []byte("[")) { // up to schema 13, a part is a plain list of cases
		var cases []eval.Planned
		err := json.Unmarshal(text, &cases)
		return append(withRoom(plan, parts*len(cases)), compact(cases)...), err
	}
	if err := json.Unmarshal(text, part); err != nil {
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
	plan, kinds = withRoom(plan, parts*n), compact(kinds)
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

// withRoom allocates a plan at its first part, which no other is larger than.
func withRoom(plan []eval.Planned, cases int) []eval.Planned {
	if plan == nil {
		return make([]eval.Planned, 0, cases)
	}
	return plan
}

// compact is [eval.Compact] with nil for every empty list.
func compact(cases []eval.Planned) []eval.Planned {
	for i := range cases {
		p := &cases[i]
		p.Tags, p.Graders, p.Trials = orNil(p.Tags), orNil(p.Graders), orNil(p.Trials)
	}
	return eval.Compact(cases)
}
