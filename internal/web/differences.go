package web

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/sample"
	"github.com/gavel-eval/gavel/internal/text"
)

const differencesURL = "/label/differences"

func differenceURL(index int) string { return link(differencesURL, "at", strconv.Itoa(index+1)) }

func (d *raterPages) differences(r *http.Request) (files *label.Files, open []*label.Item, withheld int, err error) {
	files, err = d.labelFiles()
	if err != nil {
		return nil, nil, 0, err
	}
	samples, err := sample.All(files)
	if err != nil {
		return nil, nil, 0, err
	}
	labels, err := sample.ReadLabels(files)
	open, withheld = differencesFor(raterOf(r), labels, samples)
	return files, open, withheld, err
}

// differencesFor shows none to someone who has given no name, as they may be about to label.
func differencesFor(rater string, labels sample.Labels, samples []*sample.Sample) (open []*label.Item, withheld int) {
	open, withheld = labels.Differences(samples, rater)
	if rater == "" {
		return nil, len(open) + withheld
	}
	return open, withheld
}

// difference shows the raters' labels, and still nothing of the judge's.
func (d *raterPages) difference(w http.ResponseWriter, r *http.Request) error {
	files, open, withheld, err := d.differences(r)
	if err != nil {
		return err
	}
	data := struct {
		raterSession
		Previous, Next, Withheld string
		At, Of                   int
		Ballot                   *ballot
		End                      notice
	}{raterSession: d.raterSession(r, differencesURL), Of: len(open)}
	if withheld > 0 {
		data.Withheld = fmt.Sprintf(
			"Hidden until you have labelled the answers yourself: %s.",
			text.Count(withheld, "more difference"),
		)
	}
	if len(open) == 0 {
		data.End = notice{
			Title: "There is no difference to settle",
			Text:  "Where two raters label the same answer differently, it shows here.",
			Links: []report.Link{{Text: "Calibrate the judge", URL: "/judge"}, {Text: "All samples", URL: "/label"}},
		}
		return d.show(w, "differences", "Differences", "Label", data)
	}
	at := position(r, len(open))
	it := open[at]
	info, err := files.Criterion(it.Criterion, it.IsPair())
	if err != nil {
		return err
	}
	data.Ballot = newBallot(
		&it.Subject,
		info,
		data.raterSession,
		link(differencesURL, "id", it.ID(), "a", eval.Digest(it.Case, it.Answer)),
	)
	data.At = at + 1
	for _, l := range it.Labels {
		data.Ballot.Opinions = append(data.Ballot.Opinions, opinion(l))
	}
	if it.Settled != nil { // a later label has opened it again
		data.Ballot.Opinions = append(data.Ballot.Opinions, opinion(it.Settled))
	}
	current, err := d.suite()
	if err != nil {
		return err
	}
	if d.projectOf(current).Holdout()(it.Case) && !r.URL.Query().Has("reveal") {
		data.Ballot, data.End = nil, *holdoutNotice(differenceURL(at))
	}
	if at > 0 {
		data.Previous = differenceURL(at - 1)
	}
	if at+1 < len(open) {
		data.Next = differenceURL(at + 1)
	}
	return d.show(w, "differences", "Differences", "Label", data)
}

func (d *raterPages) settle(w http.ResponseWriter, r *http.Request) error {
	files, open, _, err := d.differences(r)
	if err != nil {
		return err
	}
	rater, typed, query := raterOf(r), r.PostFormValue("label"), r.URL.Query()
	at := slices.IndexFunc(open, func(it *label.Item) bool {
		return it.ID() == query.Get("id") && eval.Digest(it.Case, it.Answer) == query.Get("a")
	})
	if rater == "" {
		return errNoRater
	}
	if at < 0 {
		return withStatus(
			http.StatusConflict,
			errors.New("this difference was settled, or its labels were changed, in the meantime; go back and reload the page"),
		)
	}
	receipt, err := files.Settle(open[at], rater, typed, r.PostFormValue("note"))
	if err != nil {
		return err
	}
	d.remember(
		step{receipt, typed + " for " + open[at].Case.ID, rater, differencesURL, differenceURL(at), r.PostFormValue("note")},
	)
	return redirect(w, r, differenceURL(at))
}
