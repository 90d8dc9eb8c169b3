package report

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// How many differing cases each format shows with their answers.
const (
	gridCasesInText = 5
	gridCasesInJSON = 500
)

var gridFormats = map[string]func(*Grid, context.Context, io.Writer) error{
	Text:       (*Grid).writeText,
	"json":     (*Grid).writeJSON,
	"junit":    (*Grid).writeJUnit,
	"markdown": (*Grid).writeMarkdown,
	"csv":      (*Grid).writeCSV,
	"html":     (*Grid).writeHTML,
	"github":   (*Grid).writeGitHub,
	"tests":    (*Grid).writeTests,
}

// CheckGridFormat returns a problem unless a grid can be written in the format.
func CheckGridFormat(format string) error {
	if err := CheckFormat(format); err != nil || gridFormats[format] != nil {
		return err
	}
	return problem.Errorf(
		"a run file holds one run; write a variant's afterwards, with %s",
		hint.Gavel("show", "RUN").With("o", "FILE"),
	)
}

// Write writes the grid in a format.
func (g *Grid) Write(ctx context.Context, w io.Writer, format string) error {
	if err := CheckGridFormat(format); err != nil {
		return err
	}
	return gridFormats[format](g, ctx, w)
}

// Save is [Report.Save] for a grid.
func (g *Grid) Save(ctx context.Context, f File) error {
	return f.save(ctx, g.Write, g.face()(g.Reports[0].show().Switch("variants").With("o", "FILE")))
}

// document has the ranking, and the answers to the first few cases on which the variants differ.
func (g *Grid) document(ctx context.Context, cases, runes int) (*document.Document, error) {
	differing := g.Differing()
	rows, err := g.Rows(ctx, first(differing, cases), shortExplanation)
	if err != nil {
		return nil, err
	}
	var list document.List
	for _, row := range rows {
		answers := text.Table{Head: []string{"variant", "answer", "reason"}, Headless: true}
		for _, cell := range row.Cells {
			answers.Rows = append(answers.Rows, text.Row{
				Status: string(cell.Outcome),
				Cells:  []string{ClipLine(cell.Variant, 40), ClipLine(cell.Answer, runes), ClipLine(cell.Reason, runes)},
				Tones:  map[int]string{2: string(eval.Skipped)},
			})
		}
		list = append(list, document.Item{Name: row.ID, Text: ClipLine(row.Question, 100), Blocks: document.Blocks(answers)})
	}
	shown := text.Count(len(differing), "case")
	if len(rows) < len(differing) {
		shown = fmt.Sprintf("%d of %s", len(rows), shown)
	}
	d := &document.Document{Banner: g.Banner()}
	d.Add(
		g.Table(),
		document.Section{Title: "Where they differ", Detail: shown, Folded: true, Blocks: document.Blocks(list)},
	)
	return d, nil
}

func (g *Grid) writeText(ctx context.Context, w io.Writer) error {
	d, err := g.document(ctx, gridCasesInText, 70)
	if err != nil {
		return err
	}
	return WriteText(w, d, g.face())
}

type variantJSON struct {
	Run      int64          `json:"run"`
	UID      string         `json:"uid"`
	Decision eval.Decision  `json:"decision"`
	Dropped  bool           `json:"dropped"`
	Total    *summary.Tally `json:"total"`
	P        *float64       `json:"p_value"`
	Usage    summary.Usage  `json:"usage"`
	Target   eval.PartInfo  `json:"target"`
}

func (g *Grid) writeJSON(ctx context.Context, w io.Writer) error {
	variants, differing := map[string]variantJSON{}, append([]string{}, g.Differing()...)
	for i, s := range g.Standings {
		h := s.Header
		variants[s.Name] = variantJSON{h.ID, h.UID, g.Reports[i].Gate.Decision, s.Dropped, s.Total, s.P, s.Usage, h.Target}
	}
	rows, err := g.Rows(ctx, first(differing, gridCasesInJSON), pageTextRunes)
	if err != nil {
		return err
	}
	return WriteJSON(w, struct {
		Run      int64         `json:"run"`
		Decision eval.Decision `json:"decision"`
		*summary.Ranking
		Variants  map[string]variantJSON `json:"variants"`
		Differing []string               `json:"differing"`
		Cases     []GridRow              `json:"cases"`
		Warnings  []string               `json:"warnings"`
	}{g.Reports[0].Header.ID, g.Decision(), g.Ranking, variants, differing, rows, document.Texts(g.Banner().Notes, document.Warning, g.face())})
}

func (g *Grid) writeMarkdown(ctx context.Context, w io.Writer) error {
	d, err := g.document(ctx, commentRows, shortExplanation)
	if err != nil {
		return err
	}
	return WriteMarkdown(w, d, g.face())
}

// A GridView is the data of the partial "grid".
type GridView struct {
	Variants []string
	Rows     []GridRow
	// CaseURL, if set, returns the address of a case in a run.
	CaseURL func(run int64, id string) string
}

// View reads these cases for a page.
func (g *Grid) View(ctx context.Context, ids []string) (view GridView, err error) {
	for _, s := range g.Standings {
		view.Variants = append(view.Variants, s.Name)
	}
	view.Rows, err = g.Rows(ctx, ids, cellRunes)
	return view, err
}

func (g *Grid) writeHTML(ctx context.Context, w io.Writer) error {
	t, err := ParsePage(withEmbeddedFiles(ctx, g.Reports[0].Files, commandFuncs(g.face())), templates, "grid.html")
	if err != nil {
		return err
	}
	banner, differing := g.Banner(), g.Differing()
	view, err := g.View(ctx, first(differing, pageCases))
	if err != nil {
		return err
	}
	page := map[string]any{"Banner": banner, "Ranking": g.Table(), "Grid": view, "Differing": len(differing)}
	return RenderPage(w, t, Layout{Title: banner.Title + " · variants", Main: page})
}

// writeCSV writes the rows of every run under one heading, each with its variant and that one's rank.
func (g *Grid) writeCSV(ctx context.Context, w io.Writer) error {
	out, err := startCSV(w, append(g.Reports[0].csvHead(), "variant", "vs_best"))
	for i, r := range g.Reports {
		if err == nil {
			err = r.writeRows(ctx, out, Cell(g.Standings[i].Name), Cell(g.gap(g.Standings[i])))
		}
	}
	return err
}

func (g *Grid) plainText(ctx context.Context) (string, error) {
	var out strings.Builder
	err := g.writeText(ctx, Plain(&out))
	return out.String(), err
}

func (g *Grid) writeJUnit(ctx context.Context, w io.Writer) error {
	ranking, err := g.plainText(ctx)
	if err != nil {
		return err
	}
	root := newJUnit(g.Reports[0].Header)
	root.add(root.addSuite(root.Name, g.Reports[0].Header), &junitTest{Name: "ranking", Output: ranking})
	for _, r := range g.inOrder {
		if err := r.addToJUnit(ctx, root); err != nil {
			return err
		}
	}
	return root.write(w)
}

func (g *Grid) writeGitHub(ctx context.Context, out io.Writer) error {
	ranking, err := g.plainText(ctx)
	if err != nil {
		return err
	}
	w, banner := new(strings.Builder), g.Banner()
	annotateDecision(
		w,
		banner.Title,
		banner.Decision,
		append([]string{banner.Headline}, document.Texts(banner.Notes, document.Plain, g.face())...),
	)
	return finishGitHub(out, w, ranking)
}

func (g *Grid) writeTests(ctx context.Context, w io.Writer) error {
	ranking, err := g.plainText(ctx)
	if err != nil {
		return err
	}
	all := testsJSON{Decision: g.Decision(), Summary: ranking}
	for _, r := range g.inOrder {
		tests, err := r.Tests(ctx)
		if err != nil {
			return err
		}
		for _, t := range tests {
			t.Name = InVariant(r.Header, t.Name)
			all.Tests = append(all.Tests, t)
		}
	}
	return WriteJSON(w, all)
}
