package web

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/text"
)

const raterCookie = "gavel_rater"

// A raterPages serves the pages on which people grade: labelling, settling and reviewing.
type raterPages struct {
	*Server
	baselines memo[eval.Run]

	mu sync.Mutex
	// steps holds what can be undone, oldest first.
	steps []step
	// undone holds each rater's last step that was taken back, whose draft is offered again.
	undone map[string]step
}

// A step is a label that was given while this server ran.
type step struct {
	// Receipt is the label's; Text says what it was.
	Receipt, Text string
	// Undo works within one scope, such as a sample, and leads back to the page of the label.
	rater, scope, back string
	draft
}

// A draft is what was entered beside a verdict.
type draft struct{ note, triage string }

// stepOf returns the step of a ballot that was just saved. about names what it labels.
func stepOf(r *http.Request, receipt, about, scope, back string) step {
	return step{
		Receipt: receipt, Text: r.PostFormValue("label") + " for " + about,
		rater: raterOf(r), scope: scope, back: back,
		draft: draft{note: r.PostFormValue("note"), triage: r.PostFormValue("triage")},
	}
}

func (s *Server) labellingRoutes() {
	d := &raterPages{Server: s, undone: map[string]step{}}
	s.handle("POST /rater", setRater)
	s.handle("POST /undo", d.undo)
	s.handle("GET /label", d.samples)
	s.handle("POST /label/draw", d.draw)
	s.handle("POST /label/sheet", d.readSheet)
	s.handle("GET /label/samples/{name}", d.task)
	s.handle("POST /label/samples/{name}", d.record)
	s.handle("GET /label/samples/{name}/sheet", d.writeSheet)
	s.handle("GET /label/differences", d.difference)
	s.handle("POST /label/differences", d.settle)
	s.handle("GET /label/differences/blind", d.blindDifference)
	s.handle("POST /label/differences/blind", d.labelDifference)
	s.handle("GET /label/settled", d.settled)
	s.handle("GET /review", d.review)
	s.handle("POST /review", d.decide)
}

func (d *raterPages) labelFiles() (*label.Files, error) {
	if !d.hasSuite() {
		return nil, problem.Errorf(
			"labels go in a suite's label files, and there is no %s; start the server beside the suite, or name it with --suite",
			d.SuitePath,
		)
	}
	current, err := d.suite()
	if err != nil {
		return nil, err
	}
	return current.LabelFiles(), nil
}

// raterOf returns who is at the browser, or "". A form names its own rater, since the name may have
// been changed in another tab.
func raterOf(r *http.Request) string {
	name := r.PostFormValue("rater")
	if cookie, err := r.Cookie(raterCookie); err == nil && name == "" {
		name, _ = url.QueryUnescape(cookie.Value) // a damaged cookie names nobody
	}
	const longest = 60
	return text.Clip(strings.Join(strings.Fields(report.OneLine(name)), " "), longest)
}

var errNoRater = problem.Errorf("a label needs its rater's name; go back and give yours")

func setRater(w http.ResponseWriter, r *http.Request) error {
	const year = 365 * 24 * 60 * 60
	http.SetCookie(
		w,
		&http.Cookie{
			Name:     raterCookie,
			Value:    url.QueryEscape(raterOf(r)),
			Path:     "/",
			MaxAge:   year,
			HttpOnly: true,
			SameSite: http.SameSiteLaxMode,
		},
	)
	return redirect(w, r, r.PostFormValue("next"))
}

// A raterSession is who grades on a page, and what they can take back.
type raterSession struct {
	Rater, Here string
	Last        *step
	// draft is that of the label that was just undone on this page.
	draft draft
}

func (d *raterPages) raterSession(r *http.Request, scope string) raterSession {
	s := raterSession{Rater: raterOf(r), Here: r.URL.RequestURI()}
	d.mu.Lock()
	defer d.mu.Unlock()
	if undone := d.undone[s.Rater]; undone.back == s.Here {
		s.draft = undone.draft
	}
	for _, last := range slices.Backward(d.steps) {
		if last.scope == scope && strings.EqualFold(last.rater, s.Rater) {
			s.Last = &last
			break
		}
	}
	return s
}

func (d *raterPages) remember(s step) {
	const most = 10_000
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.undone, s.rater)
	d.steps = append(d.steps[max(0, len(d.steps)-most):], s)
}

func (d *raterPages) undo(w http.ResponseWriter, r *http.Request) error {
	files, err := d.labelFiles()
	if err != nil {
		return err
	}
	receipt := r.PostFormValue("receipt")
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.IndexFunc(d.steps, func(s step) bool { return s.Receipt == receipt })
	if i < 0 {
		return withStatus(
			http.StatusConflict,
			errors.New("this label was undone already, or the server has restarted; to change it, label the answer again"),
		)
	}
	undone := d.steps[i]
	d.steps = slices.Delete(d.steps, i, i+1)
	if err := files.Undo(undone.rater, receipt); err != nil {
		return err
	}
	d.undone[undone.rater] = undone
	return redirect(w, r, undone.back)
}

// A ballot is one answer, or pair, beside its rubric and the labels to choose from. Of the answer, it
// holds only what the app did and said.
type ballot struct {
	raterSession
	Action    string
	Criterion string
	// Rubric holds a line each; the title is the label that it describes, if any.
	Rubric       []document.Quote
	Input, Given document.Transcript
	Answers      []document.Transcript
	Options      []option
	Note         string
	// Opinions are other people's or the judge's, on the pages that are not blind.
	Opinions []report.GradeCard
	Triage   []option
	// Remark is what to know before deciding, and More leads to where it is dealt with.
	Remark string
	More   *report.Link
}

var cannotTell = option{Value: string(eval.Unknown), Text: "Cannot tell", Key: "c", Tone: eval.Unknown}

// choose marks the option that stands for a verdict.
func (b *ballot) choose(v label.Verdict) {
	for i, o := range b.Options {
		b.Options[i].Chosen = o.Value == v.String()
	}
}

// An option is a button, and the key that presses it.
type option struct {
	Value, Text, Key string
	Tone             eval.Outcome
	Chosen           bool
}

func newBallot(s *label.Subject, info *eval.GraderInfo, at raterSession, action string) *ballot {
	b := &ballot{
		raterSession: at,
		Action:       action,
		Note:         at.draft.note,
		Criterion:    s.Criterion,
	}
	view := report.View{ForRater: true}
	b.Input, b.Given = view.Question(s.Case)
	b.Answers = append(b.Answers, view.Of(s.Answer))
	if s.IsPair() {
		b.Answers = append(b.Answers, view.Of(s.AnswerB))
	}
	for line := range strings.Lines(info.RubricFor(s.Case.Locale)) {
		block := document.Quote{Text: strings.TrimSpace(line)}
		if block.Text == "" {
			continue
		}
		if name, rest, ok := strings.Cut(block.Text, ": "); ok && slices.Contains(label.Choices(info, false), name) {
			block = document.Quote{Title: name, Text: rest}
		}
		b.Rubric = append(b.Rubric, block)
	}
	for _, choice := range label.Choices(info, s.IsPair()) {
		o := option{Value: choice, Text: strings.ToUpper(choice[:1]) + choice[1:], Key: strings.ToLower(choice[:1])}
		if level, err := strconv.Atoi(choice); err == nil {
			o.Tone = label.AtLevel(level, info).Outcome
			o.Text, o.Key = "Level "+choice, choice
		} else if !s.IsPair() {
			o.Tone = eval.Outcome(choice)
		} else if choice != string(label.Tie) {
			o.Text += " is better"
		}
		b.Options = append(b.Options, o)
	}
	return b
}

// opinion shows a rater's label as a grade.
func opinion(l *label.Label) report.GradeCard {
	outcome := l.Verdict.Outcome
	if outcome == "" {
		outcome = eval.Skipped
	}
	name := cmp.Or(l.Rater, "No name")
	if l.Settles {
		name += ", settling it"
	}
	return report.GradeCard{
		Name:        name,
		Outcome:     outcome,
		Verdict:     l.Verdict.String(),
		Explanation: l.Note,
	}
}

// position reads the query's "at", which counts from 1, as an index among n.
func position(r *http.Request, n int) int {
	at, _ := strconv.Atoi(r.URL.Query().Get("at")) // anything else is the first
	return max(0, min(at, n)-1)
}

func (d *raterPages) show(w http.ResponseWriter, template, title, section string, data any) error {
	return d.render(
		w,
		view{Template: template, Title: title, Section: section, Scripts: []string{"ballot.js"}, Data: data},
	)
}
