package web

import (
	"net/http"
	"slices"

	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/report"
)

func settlementURL(s *label.Subject) string { return link(settledURL, "id", s.ID()) }

// settled lists the answers whose difference was settled, or shows the one that the query names.
func (d *raterPages) settled(w http.ResponseWriter, r *http.Request) error {
	files, labels, err := d.labels()
	if err != nil {
		return err
	}
	session := d.raterSession(r, differencesURL)
	items, hidden := labels.Settled(session.Rater)
	if at := slices.IndexFunc(items, func(it *label.Item) bool { return it.ID() == r.FormValue("id") }); at >= 0 {
		it, v := items[at], &differenceView{raterSession: session, Title: "A settled answer"}
		if err := d.addBallot(r, v, files, it, differencesURL, settlementURL(&it.Subject)); err != nil {
			return err
		}
		v.addOpinions(it)
		if v.Ballot != nil {
			v.Ballot.choose(it.Settlement().Verdict)
		}
		return d.show(w, "differences", v.Title, "Label", v)
	}
	type row struct {
		*label.Label
		URL string
	}
	data := struct {
		raterSession
		Rows   []row
		Hidden int
	}{raterSession: session, Hidden: len(hidden)}
	for _, it := range items {
		data.Rows = append(data.Rows, row{it.Settlement(), settlementURL(&it.Subject)})
	}
	return d.show(w, "settled", "Settled answers", "Label", data)
}

// showSettlement leaves a rater only the note of their label to change. Another verdict from here would
// undo what the raters agreed on, and would not be blind.
func (b *ballot) showSettlement(own, settlement *label.Label) {
	b.Opinions = []report.GradeCard{opinion(settlement), opinion(own)}
	b.Options = []option{{Value: own.Verdict.String(), Text: "Save the note", Key: "s"}}
	b.Remark = "The raters have settled this answer. Its label is " + settlement.Verdict.String() + "."
	b.More = &report.Link{Text: "Change the settlement", URL: settlementURL(&own.Subject)}
}
