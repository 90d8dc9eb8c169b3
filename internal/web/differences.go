package web

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/sample"
	"github.com/gavel-eval/gavel/internal/text"
)

const (
	differencesURL = "/label/differences"
	blindURL       = differencesURL + "/blind"
	settledURL     = "/label/settled"
)

func differenceURL(index int) string { return link(differencesURL, "at", strconv.Itoa(index+1)) }

// A differenceView is one answer on which raters differ, or differed.
type differenceView struct {
	raterSession
	Title, Previous, Next, Withheld string
	Ballot                          *ballot
	End                             notice
}

func (d *raterPages) labels() (*label.Files, sample.Labels, error) {
	files, err := d.labelFiles()
	if err != nil {
		return nil, nil, err
	}
	labels, err := sample.ReadLabels(files)
	return files, labels, err
}

// difference shows the raters' labels, and still nothing of the judge's.
func (d *raterPages) difference(w http.ResponseWriter, r *http.Request) error {
	files, labels, err := d.labels()
	if err != nil {
		return err
	}
	v := &differenceView{raterSession: d.raterSession(r, differencesURL), Title: "Differences"}
	open, hidden := labels.Differences(v.Rater)
	if len(hidden) > 0 {
		v.Withheld = "Hidden until you have labelled the answers yourself: " + text.Count(len(hidden), "difference") + "."
	}
	if len(open) == 0 {
		v.End = notice{
			Title: "There is no difference to settle",
			Text:  "Where you and another rater label the same answer differently, it shows here.",
			Links: []report.Link{
				{Text: "Calibrate the judge", URL: "/judge"},
				{Text: "Settled answers", URL: settledURL},
				{Text: "All samples", URL: "/label"},
			},
		}
		return d.show(w, "differences", v.Title, "Label", v)
	}
	at := position(r, len(open))
	v.Title = "Difference " + strconv.Itoa(at+1) + " of " + strconv.Itoa(len(open))
	if at > 0 {
		v.Previous = differenceURL(at - 1)
	}
	if at+1 < len(open) {
		v.Next = differenceURL(at + 1)
	}
	if err := d.addBallot(r, v, files, open[at], differencesURL, differenceURL(at)); err != nil {
		return err
	}
	v.addOpinions(open[at])
	return d.show(w, "differences", "Differences", "Label", v)
}

// addBallot gives a view the form for an item, unless that is in the holdout and was not asked for.
func (d *raterPages) addBallot(
	r *http.Request,
	v *differenceView,
	files *label.Files,
	it *label.Item,
	action, page string,
) error {
	info, err := files.Criterion(it.Criterion, it.IsPair())
	if err != nil {
		return err
	}
	current, err := d.suite()
	if err != nil {
		return err
	}
	if d.projectOf(current).Holdout()(it.Case) && !r.URL.Query().Has("reveal") {
		v.End = *holdoutNotice(page)
		return nil
	}
	query := []string{"id", it.ID(), "a", eval.Digest(it.Case, it.Answer)}
	if it.Settlement() != nil {
		query = append(query, "settled", "1")
	}
	v.Ballot = newBallot(&it.Subject, info, v.raterSession, link(action, query...))
	return nil
}

func (v *differenceView) addOpinions(it *label.Item) {
	if v.Ballot == nil {
		return
	}
	for _, l := range append(slices.Clip(it.Labels), it.Settled) {
		if l != nil {
			v.Ballot.Opinions = append(v.Ballot.Opinions, opinion(l))
		}
	}
}

// votedOn returns the position of the item that a ballot was about.
func votedOn(r *http.Request, items []*label.Item) (int, error) {
	if raterOf(r) == "" {
		return 0, errNoRater
	}
	query := r.URL.Query()
	at := slices.IndexFunc(items, func(it *label.Item) bool {
		return it.ID() == query.Get("id") && eval.Digest(it.Case, it.Answer) == query.Get("a")
	})
	if at < 0 {
		return 0, withStatus(
			http.StatusConflict,
			errors.New("this difference was settled, or its labels were changed, in the meantime; go back and reload the page"),
		)
	}
	return at, nil
}

// settle ends a difference, or changes a settlement.
func (d *raterPages) settle(w http.ResponseWriter, r *http.Request) error {
	files, labels, err := d.labels()
	if err != nil {
		return err
	}
	list, isChange := labels.Differences, r.URL.Query().Has("settled")
	if isChange {
		list = labels.Settled
	}
	items, _ := list(raterOf(r))
	at, err := votedOn(r, items)
	if err != nil {
		return err
	}
	receipt, err := files.Settle(items[at], raterOf(r), r.PostFormValue("label"), r.PostFormValue("note"))
	if err != nil {
		return err
	}
	back := differenceURL(at)
	if isChange {
		back = settlementURL(&items[at].Subject)
	}
	d.remember(stepOf(r, receipt, items[at].Case.ID, differencesURL, back))
	return redirect(w, r, back)
}

// blindDifference lets someone who has not labelled a disputed answer do so, with no one else's label in sight.
func (d *raterPages) blindDifference(w http.ResponseWriter, r *http.Request) error {
	files, labels, err := d.labels()
	if err != nil {
		return err
	}
	v := &differenceView{raterSession: d.raterSession(r, blindURL), Title: "Your own label first"}
	_, hidden := labels.Differences(v.Rater)
	if len(hidden) == 0 {
		return redirect(w, r, differencesURL)
	}
	if err := d.addBallot(r, v, files, hidden[0], blindURL, link(blindURL, "at", "1")); err != nil {
		return err
	}
	if v.Ballot != nil {
		v.Ballot.Options = append(v.Ballot.Options, cannotTell)
	}
	return d.show(w, "differences", "Differences", "Label", v)
}

func (d *raterPages) labelDifference(w http.ResponseWriter, r *http.Request) error {
	files, labels, err := d.labels()
	if err != nil {
		return err
	}
	_, hidden := labels.Differences(raterOf(r))
	at, err := votedOn(r, hidden)
	if err != nil {
		return err
	}
	l := &label.Label{Subject: hidden[at].Subject, Rater: raterOf(r), Note: strings.TrimSpace(r.PostFormValue("note"))}
	l.Verdict, err = files.Parse(&l.Subject, r.PostFormValue("label"))
	if err != nil {
		return err
	}
	receipt, err := files.Append(l)
	if err != nil {
		return err
	}
	d.remember(stepOf(r, receipt, l.Case.ID, blindURL, blindURL))
	return redirect(w, r, blindURL)
}
