package store

import (
	"errors"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// A sample's trial is stored in two parts: its texts, which are large and seldom change, and its record.

const withTexts = ` FROM traffic LEFT JOIN traffic_texts USING (suite, id)`

type sampleTexts struct {
	Case   *eval.Case   `json:"case,omitempty"`
	Answer *eval.Answer `json:"answer,omitempty"`
}

func textsOf(t *eval.Trial) sampleTexts { return sampleTexts{t.Case, t.Answer} }

// saveTexts stores a sample's texts. If attempts is not nil, it does so only while the sample has had that many.
func (t *Traffic) saveTexts(s *Sample, attempts *int) (statement, error) {
	texts, err := encode(textsOf(s.Trial))
	condition, args := `TRUE`, []any{t.suite, key(s.Entry.ID), texts}
	if attempts != nil {
		condition = `EXISTS (SELECT 1 FROM traffic WHERE suite = $1 AND id = $2 AND attempts = $4)`
		args = append(args, *attempts)
	}
	return stmt(`INSERT INTO traffic_texts (suite, id, texts)
		SELECT CAST($1 AS TEXT), CAST($2 AS TEXT), $3 WHERE `+condition+`
		ON CONFLICT (suite, id) DO UPDATE SET texts = excluded.texts`, args...), err
}

// joinTrial puts a trial together. Without texts, the record is whole.
func joinTrial(record, texts []byte) (*eval.Trial, error) {
	t := new(eval.Trial)
	err := shape.Unmarshal(record, t)
	if len(texts) > 0 {
		err = errors.Join(err, shape.Unmarshal(texts, t))
	}
	return t, err
}
