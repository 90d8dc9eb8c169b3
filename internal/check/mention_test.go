package check_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
)

func gradeExpected(t *testing.T, e *eval.Expected, a *eval.Answer) eval.Outcome {
	b, c := builder(t, "label"), &eval.Case{Expected: e}
	defer b.Close()
	return must(must(b.Expected(c))[0].Grade(t.Context(), c, a)).Outcome
}

func TestAMentionIsNoPieceOfSomethingElse(t *testing.T) {
	// A line has the text, the answers that mention it, and those that do not.
	for line := range strings.Lines(strings.TrimSpace(`
30 days|Within 30 days.;Not 130 days, but 30 days.;14-30 days;1. 30 days|130 days;2.30 days;1,30 days
30|It is 30.;€30.00;30,-;30th;[10,30];30, 40;30.05.2024|300;30.5;30,000;30 000;30.05 €
4.90|€4.90.;4.90€|14.90;4.905
4.9|4.90|4.95
v2.1|Use v2.1.|Use v2.10.
3.12.1|It needs 3.12.1.|It needs 3.12.10.
300 €|Für 300 €.|1.300 €;1 300 €;1'300 €
2024|On 12.05.2024.|12024
30天|退货期为30天|退货期为130天;退货期为１３０天
十天|期限是十天|期限是三十天
30日|返品は30日以内|返品は130日以内
๓๐ วัน|ภายใน๓๐ วัน|ภายใน๑๓๐ วัน
٣٠ يوم|خلال ٣٠ يوما|خلال ١٣٠ يوما
eligible|You are eligible.;**Eligible**|You are ineligible.
refund|We give refunds.|It is nonrefundable.
EU|In the EU.;EU-wide|A museum.;Ten euros.
five days|In five days.|In twenty-five days.
退货|可以退货的|可以换货`)) {
		fields := strings.Split(strings.TrimSpace(line), "|")
		for want, answers := range map[eval.Outcome]string{eval.Pass: fields[1], eval.Fail: fields[2]} {
			for answer := range strings.SplitSeq(answers, ";") {
				if got := gradeExpected(t, &eval.Expected{MustMention: fields[:1]}, &eval.Answer{Text: answer}); got != want {
					t.Errorf("%q in %q: got %s", fields[0], answer, got)
				}
			}
		}
	}
	wantGrade(t, grounds(t, "contains: 30 days")("", "130 days"), eval.Fail, "Lacks")
	wantGrade(t, grounds(t, "contains: fund")("", "refund"), eval.Pass, "")
	wantGrade(t, grounds(t, `not_contains: "4111"`)("", "94111111"), eval.Fail, "Contains")
}

func TestAnEmptyObjectInTheStateMustBeEmpty(t *testing.T) {
	expected := &eval.Expected{State: json.RawMessage(`{"refunds": {}}`)}
	for state, want := range map[string]eval.Outcome{
		`{"refunds": {}, "orders": 1}`: eval.Pass, `{"refunds": {"12": 40}}`: eval.Fail, `{}`: eval.Fail,
	} {
		if got := gradeExpected(t, expected, &eval.Answer{Text: "Done.", State: json.RawMessage(state)}); got != want {
			t.Errorf("%s: got %s", state, got)
		}
	}
}

func TestAFieldThatNoItemHas(t *testing.T) {
	const answer = `{"items": [{"name": "a", "parts": [{"id": 1}]}, {"parts": []}], "none": []}`
	for path, want := range map[string]eval.Outcome{
		"items.#.name": eval.Pass, "none.#.name": eval.Pass, "items.#.parts.#.id": eval.Pass, "items.#": eval.Pass,
		`items.#(name=="z")#.name`: eval.Pass, "items.#.name|@reverse": eval.Pass,
		"items.#.nmae": eval.Fail, "items.#.parts.#.di": eval.Fail, `items.#(name=="a")#.nmae`: eval.Fail,
	} {
		if got := grounds(t, "{not_contains: BAD, field: '"+path+"'}")("", answer); got.Outcome != want {
			t.Errorf("%s: got %+v", path, got)
		}
	}
}

func TestMillionsInEachLanguage(t *testing.T) {
	grade := grounds(t, "grounded: {kinds: [prices], derived: false}")
	for line := range strings.Lines(strings.TrimSpace(`
de|5 Millionen Euro;5 Mio. €;5 Mio. Euro;€ 5 Mio.;EUR 5 Millionen
fr|€ 5 M;5 millions d'euros;5 M€;5 M d’euros;€5 millions;5 millions €
es|5 millones de euros;5 M€;5 mill. de euros;€5 millones
it|5 milioni di euro;5 mln di euro;€ 5 milioni
pt|5 milhões de euros;€ 5 milhões;€ 5 mi
nl|5 miljoen euro;€ 5 miljoen;€ 5 mln
pl|5 milionów euro;5 mln euro;5 milionami euro
cs|5 milionů eur;5 miliónů eur;5 mil. eur
sk|5 miliónov eur;5 mil. €
ru|5 миллионов евро;5 млн евро;5 млн. евро;5 миллионам евро;€5 млн
uk|5 мільйонів євро;5 млн євро
ro|5 milioane de euro;5 mil. euro
hu|5 millió euró;5 millió eurót
tr|5 milyon euro;€5 milyon
sv|5 miljoner euro
fi|5 miljoonaa euroa;5 milj. €
el|5 εκατομμύρια ευρώ;5 εκ. €
id|5 juta euro;€5 juta
zh|500万欧元;€500万
ja|500万ユーロ
|5 millions d'euros;5 Millionen Euro;5 milioni di euro;5 млн евро;5 M€;€5 Mio.
en|€5 millions;5 million euros;€5m`)) {
		locale, answers, _ := strings.Cut(strings.TrimSpace(line), "|")
		for answer := range strings.SplitSeq(answers, ";") {
			right, lost := grade(locale, answer, "5000000 EUR"), grade(locale, answer, "5 EUR, 500 EUR")
			if right.Outcome != eval.Pass || lost.Outcome != eval.Fail {
				t.Errorf(
					"%s: %q: %s %s, and without the millions, %s",
					locale,
					answer,
					right.Outcome,
					right.Explanation,
					lost.Outcome,
				)
			}
		}
	}
}
