package store

import (
	"database/sql"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"

	"github.com/gavel-eval/gavel/eval"
)

func TestStoredComparisonsBecomeRunsWhole(t *testing.T) {
	for _, generation := range []string{"1", "2"} {
		path, ctx := filepath.Join(t.TempDir(), "store.db"), t.Context()
		check(os.WriteFile(path, must(os.ReadFile("../../e2e/testdata/stored/"+generation+"/store.db")), 0o600))
		was, pairs := readOldComparison(path)

		s := open(t, path)
		run := must(s.Comparison(ctx, was.ID))
		same(t, "comparison", must(s.Comparisons(ctx, was.New.UID)), []*eval.Comparison{was})
		var want []*eval.Trial
		for _, p := range pairs {
			want = append(want, p.Trial())
		}
		if len(want) == 0 {
			t.Fatal("the fixture has no pairs")
		}
		same(t, "pairs", string(must(json.Marshal(must(collect(run.Trials(ctx)))))), string(must(json.Marshal(want))))
		for _, p := range pairs {
			position, _ := run.Header().Position(p.CaseID)
			c := run.Header().Plan[position]
			same(t, "case", []string{c.ID, c.Bucket, c.Locale, c.Split}, []string{p.CaseID, p.Bucket, p.Locale, p.Split})
		}
		same(
			t,
			"the next number",
			eval.ComparisonOf(must(s.CreateComparison(ctx, comparison("shop", 0))).Header()).ID,
			was.ID+1,
		)
	}
}

func TestAComparisonInPostgresBecomesARun(t *testing.T) {
	const lastWithPairs = 7
	location, ctx := database(t), t.Context()
	db := must(sql.Open("pgx", location))
	defer db.Close()
	must(
		must(goose.NewProvider(goose.DialectPostgres, db, must(fs.Sub(migrations, "migrations")))).UpTo(ctx, lastWithPairs),
	)
	must(
		db.Exec(
			`INSERT INTO comparisons VALUES (1, 'shop', 'old', 'new', '{"comparison":1,"finished":true,"new":{"uid":"new"}}');
		INSERT INTO pairs VALUES (1, 700, 1, 'a', '{"id":"a","trial":1}', '{"case":{"id":"a"},"old":{"text":"No."},"new":{"text":"Yes."}}');
		INSERT INTO results VALUES ('shop', 'batches e', 0, '[{"token":"t","started":"2999-01-01T00:00:00Z"}]')`,
		),
	)

	s := open(t, location)
	same(t, "finished", must(s.Comparisons(ctx, "new"))[0].Finished, true)
	moved := must(must(s.Comparison(ctx, 1)).Case(ctx, "a"))[0]
	same(t, "answers", moved.Against.Text+moved.Answer.Text, "No.Yes.")
	same(t, "batches", len(must(s.Journal("shop").Batches(ctx, "e"))), 1)
}

func readOldComparison(path string) (c *eval.Comparison, pairs []*eval.Pair) {
	db := must(sql.Open("sqlite", path))
	defer db.Close()
	var header, pair, texts []byte
	check(db.QueryRow(`SELECT header FROM comparisons`).Scan(&header))
	check(json.Unmarshal(header, &c))
	rows := must(db.Query(`SELECT pair, texts FROM pairs ORDER BY place, trial`))
	defer rows.Close()
	for rows.Next() {
		p := new(eval.Pair)
		check(rows.Scan(&pair, &texts))
		check(json.Unmarshal(pair, p))
		check(json.Unmarshal(texts, &p.Texts))
		p.CompleteDigests()
		pairs = append(pairs, p)
	}
	check(rows.Err())
	return c, pairs
}
