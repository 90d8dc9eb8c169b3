package web

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/sample"
)

func sampleURL(name string) string { return "/label/samples/" + url.PathEscape(name) }

func taskURL(name string, index int) string {
	return link(sampleURL(name), "at", strconv.Itoa(index+1))
}

// A runChoice is a run in a menu.
type runChoice struct{ Name, Text string }

// runChoices lists the run files, the newest runs, and traffic if there is any.
func (d *raterPages) runChoices(r *http.Request) (choices []runChoice, err error) {
	const most = 20
	for _, f := range slices.Backward(d.files.all()) {
		choices = append(choices, runChoice{f.name, f.title})
	}
	stored, err := d.History.StoreIfAny(r.Context())
	if stored == nil {
		return choices, err
	}
	runs, err := stored.Runs(r.Context(), d.suiteName(), most, 0)
	if err != nil {
		return nil, err
	}
	for _, h := range runs {
		choices = append(
			choices,
			runChoice{strconv.FormatInt(h.ID, 10), fmt.Sprintf("Run %d · %s", h.ID, h.Started.Local().Format("2 Jan 15:04"))},
		)
	}
	counts, err := stored.Traffic(d.suiteName()).Counts(r.Context(), "")
	if len(counts) > 0 {
		choices = append(choices, runChoice{eval.Traffic, "Production traffic"})
	}
	return choices, err
}

func (d *raterPages) samples(w http.ResponseWriter, r *http.Request) error {
	type entry struct {
		*sample.Progress
		URL string
	}
	data := struct {
		raterSession
		Samples                    []entry
		Runs                       []runChoice
		Criteria                   []string
		Run, SetAside              string
		Size, Differences, Settled int
		Fault                      error
		Empty                      notice
	}{raterSession: d.raterSession(r, ""), Run: r.FormValue("run"), Size: sample.DefaultSize}
	files, err := d.labelFiles()
	if err != nil {
		return err
	}
	labels, err := sample.ReadLabels(files)
	if err != nil {
		return err
	}
	data.Runs, err = d.runChoices(r)
	if err != nil {
		return err
	}
	if data.Run != "" && !slices.ContainsFunc(data.Runs, func(c runChoice) bool { return c.Name == data.Run }) {
		data.Runs = append(data.Runs, runChoice{data.Run, "Run " + data.Run})
	}
	current, err := d.suite()
	if err != nil {
		return err
	}
	data.Criteria = current.CriterionNames()
	for _, bucket := range current.Buckets {
		data.Criteria = append(data.Criteria, bucket.Criteria...)
	}
	data.Criteria = slices.Compact(slices.Sorted(slices.Values(append(data.Criteria, current.Monitor.Criteria...))))
	var samples []*sample.Sample
	samples, data.Fault = sample.All(files)
	for _, s := range samples {
		data.Samples = append(data.Samples, entry{s.Progress(labels), sampleURL(s.Name)})
	}
	open, hidden := labels.Differences(data.Rater)
	settled, _ := labels.Settled(data.Rater)
	data.Differences, data.Settled = len(open)+len(hidden), len(settled)
	data.SetAside = sample.SetAside(files).String()
	data.Empty = notice{
		Title: "There are no answers to label yet",
		Steps: []document.Note{document.Stepf("Run the suite first:").Then(hint.Gavel("run"))},
	}
	return d.show(w, "samples", "Label", "Label", data)
}

func (d *raterPages) draw(w http.ResponseWriter, r *http.Request) (err error) {
	opt := sample.Options{Size: sample.DefaultSize, Criterion: r.PostFormValue("criterion")}
	opt.Doubtful = r.PostFormValue("which") == string(label.Doubtful)
	if tag := strings.TrimSpace(r.PostFormValue("tag")); tag != "" {
		opt.Tags = []string{tag}
	}
	if size := r.PostFormValue("size"); size != "" {
		opt.Size, err = strconv.Atoi(size)
		if err != nil {
			return problem.Errorf("the size is %q; give a whole number", size)
		}
	}
	run, err := d.open(r.Context(), r.PostFormValue("run"))
	if err != nil {
		return err
	}
	if ref := r.PostFormValue("against"); ref != "" {
		older, err := d.open(r.Context(), ref)
		if err != nil {
			return err
		}
		opt.Against = older.Recorded()
	}
	current, err := d.suite()
	if err != nil {
		return err
	}
	drawn, err := sample.Draw(r.Context(), current, run.Recorded(), opt)
	if err != nil {
		return err
	}
	return redirect(w, r, sampleURL(drawn.Name))
}

func (d *raterPages) sample(r *http.Request) (*sample.Sample, *label.Files, error) {
	files, err := d.labelFiles()
	if err != nil {
		return nil, nil, err
	}
	s, err := sample.Open(files, r.PathValue("name"))
	if errors.Is(err, sample.ErrNone) {
		err = withStatus(http.StatusNotFound, err)
	}
	return s, files, err
}

// task is the blind page. It opens no run, so it cannot show a verdict, and of the labels it shows
// only the rater's own, with any settlement of it.
func (d *raterPages) task(w http.ResponseWriter, r *http.Request) error {
	s, files, err := d.sample(r)
	if err != nil {
		return err
	}
	labels, err := sample.ReadLabels(files)
	if err != nil {
		return err
	}
	data := struct {
		raterSession
		Name, Previous, Next string
		At, Done, Of         int
		Again                bool
		Ballot               *ballot
		End                  notice
	}{raterSession: d.raterSession(r, sampleURL(s.Name)), Name: s.Name, Of: len(s.Tasks)}
	for _, t := range s.Tasks {
		if labels.By(t, data.Rater) != nil {
			data.Done++
		}
	}
	at := s.Next(labels, data.Rater, 0)
	if r.URL.Query().Has("at") {
		at = position(r, len(s.Tasks))
	}
	if at < 0 {
		data.End, data.Previous = d.finished(s.Progress(labels)), taskURL(s.Name, len(s.Tasks)-1)
		return d.show(w, "task", "Labelling", "Label", data)
	}
	t := s.Tasks[at]
	info, err := files.Criterion(t.Criterion, t.IsPair())
	if err != nil {
		return err
	}
	b := newBallot(&t.Subject, info, data.raterSession, link(sampleURL(s.Name), "key", t.Key()))
	b.Options = append(b.Options, cannotTell)
	if own := labels.By(t, data.Rater); own != nil {
		b.Note = cmp.Or(b.Note, own.Note)
		b.choose(own.Verdict)
		if settlement := labels.SettlementOf(t, data.Rater); settlement != nil {
			b.showSettlement(own, settlement)
		}
	}
	data.Ballot, data.At = b, at+1
	if at > 0 {
		data.Previous, data.Again = taskURL(s.Name, at-1), s.Tasks[at-1].Case.ID == t.Case.ID
	}
	if at+1 < len(s.Tasks) {
		data.Next = taskURL(s.Name, at+1)
	}
	return d.show(w, "task", "Labelling", "Label", data)
}

func (d *raterPages) finished(p *sample.Progress) notice {
	n := notice{
		Title: "You have labelled them all",
		Text:  "Your labels are in the suite's label files. Commit them, and measure the judge against them.",
	}
	if len(p.Raters) < 2 {
		n.Text += " A second rater, who opens this page under their own name, shows how far people agree."
	}
	if p.Differences > 0 {
		n.Links = append(n.Links, report.Link{Text: "Settle the differences", URL: "/label/differences"})
	}
	n.Links = append(
		n.Links,
		report.Link{Text: "Calibrate the judge", URL: "/judge"},
		report.Link{Text: "All samples", URL: "/label"},
	)
	return n
}

func (d *raterPages) record(w http.ResponseWriter, r *http.Request) error {
	s, files, err := d.sample(r)
	if err != nil {
		return err
	}
	at, rater, typed := s.Find(r.URL.Query().Get("key")), raterOf(r), r.PostFormValue("label")
	if at < 0 {
		return notFound("The sample no longer holds this answer.")
	}
	receipt, err := s.Record(s.Tasks[at], rater, typed, r.PostFormValue("note"))
	if err != nil {
		return err
	}
	d.remember(stepOf(r, receipt, fmt.Sprintf("no. %d", at+1), sampleURL(s.Name), taskURL(s.Name, at)))
	labels, err := sample.ReadLabels(files)
	if err != nil {
		return err
	}
	if next := s.Next(labels, rater, at); next >= 0 {
		return redirect(w, r, taskURL(s.Name, next))
	}
	return redirect(w, r, sampleURL(s.Name))
}

func (d *raterPages) writeSheet(w http.ResponseWriter, r *http.Request) error {
	s, _, err := d.sample(r)
	if err != nil {
		return err
	}
	name := s.Name + "." + r.FormValue("format")
	format, err := sample.SheetFormatOf(name)
	var sheet bytes.Buffer
	if err == nil {
		err = s.WriteSheet(&sheet, format)
	}
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	_, _ = sheet.WriteTo(w) // nobody is left to tell
	return nil
}

func (d *raterPages) readSheet(w http.ResponseWriter, r *http.Request) error {
	const largest = 256 << 20
	files, err := d.labelFiles()
	if err != nil {
		return err
	}
	r.Body = http.MaxBytesReader(w, r.Body, largest)
	in, header, err := r.FormFile("sheet")
	if err != nil {
		return problem.Errorf("the sheet did not arrive (%w); choose its file again", err)
	}
	defer in.Close()
	// The sheet may be someone else's, so the browser's own rater is no default.
	n, err := sample.ReadSheet(files, in, header.Filename, r.PostFormValue("rater"))
	if err != nil {
		return err
	}
	return d.notify(
		w,
		"Label",
		notice{
			Title: "The sheet was read",
			Text:  n.String(),
			Links: []report.Link{{Text: "All samples", URL: "/label"}, {Text: "Calibrate the judge", URL: "/judge"}},
		},
	)
}
