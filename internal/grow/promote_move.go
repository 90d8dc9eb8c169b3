package grow

import (
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/summary"
)

// Move puts one of the suite's cases in the regression bucket. The case keeps its place in its file,
// and every check and criterion that graded it.
func Move(s *suite.Suite, id string, opt PromoteOptions) (*Promotion, error) {
	bucket, err := bucketOf(s, opt.Bucket)
	if err != nil {
		return nil, err
	}
	var rows []*dataset.Row
	var ids []string
	editor, err := OpenEditor(s, func(row *dataset.Row) {
		ids = append(ids, row.Case.ID)
		if row.Case.ID == id {
			rows = append(rows, row)
		}
	})
	if err != nil {
		return nil, err
	}
	defer editor.Close()
	if rows == nil {
		return nil, problem.Errorf("the suite has no case %q; %s", id, problem.Suggest(id, ids))
	}
	return move(s, editor, rows, bucket, opt)
}

// move takes the rows of one case: one, or one for each recorded answer.
func move(s *suite.Suite, editor *Editor, rows []*dataset.Row, bucket string, opt PromoteOptions) (*Promotion, error) {
	c, at := rows[0].Case, rows[0].Place
	from := c.Bucket
	graders, err := s.GradersOf(&c)
	switch _, declared := s.Buckets[from]; {
	case from == bucket:
		return result(Exists, &c, at), nil
	case err != nil:
		return nil, at.Wrap(err)
	case c.Split == eval.Holdout:
		return nil, at.Errorf(
			"%s is in the holdout, which ordinary runs leave out; give it split: %s first",
			c.ID,
			summary.MainSplit,
		)
	case s.Buckets[from].HighStakes && !s.Buckets[bucket].HighStakes:
		return nil, at.Errorf(
			"a person decides every answer in %s, and not in %s; move %s yourself, with high_stakes: true",
			from,
			bucket,
			c.ID,
		)
	case declared && editor.Size(from) == len(rows):
		return nil, at.Errorf(
			"%s is the last case of %s, and a suite with an empty bucket does not run; add another case to it first",
			c.ID,
			from,
		)
	}
	had := len(c.Graders)
	c.Bucket, c.Graders = bucket, slices.Clone(c.Graders)
	for _, info := range graders.Infos() {
		s.Require(&c, info.Name)
	}
	for _, row := range rows {
		if err := s.Admit(&c, row.Answer); err != nil {
			return nil, row.Place.Errorf("%s cannot go in %s: %w", c.ID, bucket, err)
		}
		if err := editor.SetBucket(row.Place.File, &c); err != nil {
			return nil, err
		}
	}
	r := result(Moved, &c, at)
	r.Graders = c.Graders[had:]
	return r, save(editor, opt)
}
