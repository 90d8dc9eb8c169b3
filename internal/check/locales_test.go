package check_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/facts"
)

const figures = "grounded: {kinds: [prices, phones, dates, times]}"

// grounds returns a function that grades an answer against a source.
func grounds(t testing.TB, check string) func(locale, answer string, sources ...string) eval.Grade {
	b := builder(t, "label")
	t.Cleanup(func() { b.Close() })
	grader := must(build(b, check))
	return func(locale, answer string, sources ...string) eval.Grade {
		c := &eval.Case{Locale: locale}
		for _, source := range sources {
			c.Context = append(c.Context, eval.Document{Text: source})
		}
		return must(grader.Grade(t.Context(), c, &eval.Answer{Text: answer}))
	}
}

func TestFiguresInEachLanguage(t *testing.T) {
	grade := grounds(t, "grounded")
	for line := range strings.Lines(strings.TrimSpace(`
fr|Le prix est de 1 250,50 €.|Cela coûte 1250,50 euros.|Cela coûte 1 250,50 dollars.
fr|Livraison le 2026-08-01.|Livré le 1er août 2026.|Livré le 1er avril 2026.
es|Cuesta 3.000.000 €.|Son 3 millones de euros.|Son 3 mil euros.
it|Consegna il 07/09/2026.|Arriva il 7 settembre.|Arriva il 9 luglio.
pt-BR|Custa R$ 89,90.|São 89,90 reais.|São 89,90 euros.
pl|Cena: 22 zł.|To kosztuje 22 złote.|To kosztuje 22 funty.
cs|Doručení 2026-03-14.|Doručíme v březnu 2026.|Doručíme v dubnu 2026.
cs|Otevřeno 8:00–16:30.|Od 8.00 do 16.30 hod.|Od 8.00 do 17.30 hod.
ru|Срок — 2026-05-12.|Привезём в мае 2026.|Привезём в июне 2026.
ru|Тариф 1 200 000 ₽.|Это 1,2 млн рублей.|Это 1,2 млрд рублей.
ru|Гарантия два года.|Гарантия 2 года.|Гарантия 3 года.
uk|Повернення 14 днів.|Маєте чотирнадцять днів.|Маєте десять днів.
hu|Szállítás: 2026-03-05.|2026. március 5. a nap.|2026. május 5. a nap.
tr|Fiyat 450 TL.|Fiyatı ₺450.|Fiyatı 450 dolar.
sv|Pris: 199 SEK.|Det kostar 199 kronor.|Det kostar 199 dollar.
nl|Open 09:00-17:30.|Tot 17.30 uur.|Tot 18.30 uur.
ja|価格は15000円です。|1万5000円です。|1万6000円です。
ja|14:30|14時30分です。|15時30分です。
ko|가격 30000원|3만 원입니다.|3억 원입니다.
hi|₹2,50,000|2.5 लाख रुपए|2.5 करोड़ रुपए
en|It is $1,299.|It is $1299.|It is $1.299.
de|Es wiegt 1,299 kg.|Es sind 1,2990 kg.|Es sind 1299 kg.
en-GB|Due 05/06/2024.|Due on 5 June.|Due on 6 May.
en-US|Due 05/06/2024.|Due on 6 May.|Due on 5 June.
|Due 05/06/2024.|Due on 6 May or 5 June.|Due on 7 May.
en|It raised $5 to $6 million.|At least $5 million.|At least $4.2 million.
en|Up to 50 lbs.|Up to 50 pounds.|It is £50.
en|It is 25 USD.|It is twenty-five dollars.|It is twenty-six dollars.
en|In 1998 we had 5 of 10.|The team of 1998 won 5 out of 10.|It won 7 out of 10.
en|The fee is $20.|It is **20** dollars.|It is $**35**.
en|The fee is $4.50.|It is 4 dollars and 50 cents.|It is 4 dollars and 60 cents.
en|Postage is 50 cents.|It is $0.50.|It is 80 cents.
en|The fee is $320.|It is three hundred and twenty dollars.|It is three hundred dollars.
en|The sale runs March 5-7, 2026.|It ends on March 7, 2026.|It runs 3-7 March 2026.
en|Check-out is at noon.|Leave by 12:00 pm.|Leave by 11:00 am.
en|Call +1 415 555 0132.|Call us about your order: 415-555-0132.|Call us about your order: 415-555-0199.
de|Es kostet fünfundzwanzig Euro.|Es kostet 25 €.|Es kostet fünfunddreißig Euro.
de|Geöffnet 9-18 Uhr.|Ab neun Uhr.|Geöffnet 8-18 Uhr.
fr|Prix : 19,99 €.|Cela coûte 19€99.|Cela coûte quatre-vingt-dix euros.
ru|Цена от 500 до 900 руб.|От 500 рублей.|От 300 до 900 руб.
ru|Цена 1 200 000 ₽.|Это 1 млн 200 тыс. рублей.|Это 1 млн 300 тыс. рублей.
ru|Работаем до 21:00.|До 9 вечера.|До 8 вечера.
en|Meet in room 15. The fee is 20.|It is €20.|It is €15.
en|Take bus 15, which costs 20.|It is €20.|It is €15.
en|{"room": 15, "quantity": 7, "standard": 20}|It is €20.|It is €15.
en|It weighs 1.5 kg, for 49.90 a month.|It is €49.90.|It is €1.50.
de|Zimmer: 15, Frühstück: 20|Es sind 20 €.|Es sind 15 €.
en|Open until 8:00.|Until 8 am.|Until 8 pm.
de|Geöffnet bis 8 Uhr.|Bis 8:00.|Bis 20 Uhr.
en|Open 9:00-5:00.|From 9 am to 5 pm.|From 9 pm.
en|Open 7:00-9:00 pm.|From 7 pm.|Until 9 am.
en|Open 9:00-22:00.|From 9 am to 10 pm.|From 9 pm.
en|It starts at 8:00 in the evening.|At 8 pm.|At 9 pm.
de|Bis 8 Uhr abends.|Bis 20 Uhr.|Bis 21 Uhr.
fr|Budget : 3 000 000 €.|C'est 3 millions d'euros.|C'est 3 millions de dollars.
fr|Budget : 3 000 000 $.|C'est 3 millions de dollars.|C'est 3 millions d’euros.
it|Costa 3.000.000 $.|Sono 3 milioni di dollari.|Sono 3 milioni di euro.
en|A bag is $35, and a seat $12.|Together that is $47, or $70 for two bags.|Together that is $48.
en|You paid $310 and the new fare is $244.50.|You get $65.50 back.|You get $66.50 back.`)) {
		fields := strings.Split(strings.TrimSpace(line), "|")
		locale, source := fields[0], fields[1]
		right, wrong := grade(locale, fields[2], source), grade(locale, fields[3], source)
		if right.Outcome != eval.Pass || wrong.Outcome != eval.Fail {
			t.Errorf("%s: %s %s, and %s", fields, right.Outcome, right.Explanation, wrong.Outcome)
		}
	}
}

func TestWorkedOutPrices(t *testing.T) {
	const source = "A bag is $35, a seat is $12, and the lounge €5."
	wantGrade(t, grounds(t, "grounded")("", "It is $47.", source), eval.Pass, `"$47" is 35 + 12`)
	wantGrade(t, grounds(t, "grounded")("", "It is $40.", source), eval.Fail, `The nearest to "$40" is "$35".`)
	wantGrade(t, grounds(t, "grounded: {derived: false}")("", "It is $47.", source), eval.Fail, "$47")
}

func TestNationalPhoneNumbers(t *testing.T) {
	grade, reveals := grounds(t, figures), grounds(t, "no_personal_data")
	random := rand.New(rand.NewPCG(5, 6))
	for locale, forms := range map[string][2]string{
		"en": {"+1 415 555 @@##", "415555@@##"}, "en-GB": {"+44 7400 12@@##", "07400 12@@##"},
		"ru": {"+7 916 222-@@-##", "8 916 222-@@-##"}, "be": {"+375 29 491-@@-##", "829491@@##"},
		"de": {"+49 1512 345 @@ ##", "01512 345@@##"}, "fr": {"+33 6 12 34 @@ ##", "06 12 34 @@ ##"},
		"es": {"+34 612 34 @@ ##", "612 34 @@ ##"}, "it": {"+39 312 345 @@##", "312 345 @@##"},
		"pl": {"+48 512 34@@##", "512-34-@@-##"}, "hu": {"+36 20 123 @@##", "06 20 123 @@##"},
		"zh": {"+86 131 2345 @@##", "1312345@@##"}, "pt-BR": {"+55 11 91234-@@##", "(11) 91234-@@##"},
		"pt": {"+55 21 99876-@@##", "2199876@@##"}, "en-AU": {"+55 11 91234-@@##", "11 91234-@@##"},
		"en-US": {"+44 20 7946 @@##", "44 20 7946 @@##"}, "de-DE": {"+49 1512 345 @@ ##", "491512345@@##"},
		"uk": {"+380 50 123 @@ ##", "(050) 123-@@-##"},
	} {
		for range 20 {
			a, b := random.IntN(90)+10, random.IntN(89)+10
			write := func(form string, b int) string {
				return strings.NewReplacer("@@", fmt.Sprint(a), "##", fmt.Sprint(b)).Replace(form) + "."
			}
			source, same := write(forms[0], b), write(forms[1], b)
			if grade(locale, same, source).Outcome != eval.Pass ||
				grade(locale, write(forms[1], b+1), source).Outcome != eval.Fail ||
				reveals(locale, same).Outcome != eval.Fail {
				t.Fatalf("%s: %s and %s", locale, source, same)
			}
		}
	}
	for _, answer := range []string{"Your order number is 4155552671.", "See #4155552671.", "It cost 4155552671 dollars."} {
		wantGrade(t, reveals("en", answer), eval.Pass, "")
	}
}

// Node's ICU writes the figures, with no code or table of Gavel's.
const writeFigures = `
const write = ({Locale, Amount, Currency, Day, Style}) => [
  new Intl.NumberFormat(Locale, {style: "currency", currency: Currency, currencyDisplay: ["symbol", "name", "code"][Style]}).format(Amount),
  new Intl.DateTimeFormat(Locale + "-u-ca-gregory", {year: "numeric", month: ["numeric", "long", "short"][Style], day: "numeric", timeZone: "UTC"}).format(new Date(Day)),
];
console.log(JSON.stringify(JSON.parse(require("fs").readFileSync(0)).map(write)));`

func TestRandomFiguresInEachLocalesFormats(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("it needs Node")
	}
	type figure struct {
		Locale, Currency, Day string
		Amount                float64
		Style                 int
	}
	var all []figure
	random := rand.New(rand.NewPCG(7, 8))
	for locale := range strings.FieldsSeq(`en en-GB en-IN de de-CH fr es es-MX it pt nl pl cs sk uk ru be bg hr sr sl hu ro el
		tr sv da nb fi et lv lt ca id ms vi zh ja ko hi ar he`) {
		for i := range 30 {
			day := fmt.Sprintf("20%d-%02d-%02d", 20+random.IntN(9), 1+random.IntN(12), 1+random.IntN(28))
			all = append(
				all,
				figure{locale, []string{"EUR", "USD", "CHF"}[random.IntN(3)], day, float64(random.IntN(1e8)+1) / 100, i % 3},
			)
		}
	}
	node := exec.Command("node", "-e", writeFigures)
	node.Stdin = strings.NewReader(string(must(json.Marshal(all))))
	grade, complained := grounds(t, figures), map[string]bool{}
	for i, written := range gjson.ParseBytes(must(node.Output())).Array() {
		f := all[i]
		for j, sources := range [][2]string{
			{fmt.Sprintf("%.2f %s", f.Amount, f.Currency), fmt.Sprintf("%.2f %s", f.Amount+1, f.Currency)},
			{f.Day, f.Day[:8] + "29"},
		} {
			answer, style := written.Array()[j].Str, fmt.Sprint(f.Locale, j, f.Style)
			same, changed := grade(f.Locale, answer, sources[0]), grade(f.Locale, answer, sources[1])
			if (same.Outcome != eval.Pass || changed.Outcome != eval.Fail) && !complained[style] {
				complained[style] = true
				t.Errorf(
					"%s: %q for %s: %s %s, and changed, %s",
					f.Locale,
					answer,
					sources[0],
					same.Outcome,
					same.Explanation,
					changed.Outcome,
				)
			}
		}
	}
}

type realAnswer struct {
	text    string
	sources []string
}

func publicLines(t *testing.T, path ...string) string {
	folder := os.Getenv("GAVEL_PUBLIC_DATA")
	if folder == "" {
		t.Skip("GAVEL_PUBLIC_DATA is not set")
	}
	return string(must(os.ReadFile(filepath.Join(append([]string{folder}, path...)...))))
}

// agentReplies are those of tau-bench's airline agent (Sierra, MIT licence), with all that came before each.
func agentReplies(t *testing.T) (answers []realAnswer) {
	policy := publicLines(t, "agents-taubench", "policy.md")
	for line := range strings.Lines(publicLines(t, "agents-taubench", "conversations.jsonl")) {
		sources := []string{policy}
		for _, m := range gjson.Get(line, "messages").Array() {
			if m.Get("role").Str == "assistant" && m.Get("content").Str != "" {
				answers = append(answers, realAnswer{m.Get("content").Str, sources})
			}
			sources = append(sources, m.Get("content").Str)
		}
	}
	return answers
}

// faithfulAnswers are those of MTRAG (IBM, Apache-2.0) that each of its raters found fully faithful.
func faithfulAnswers(t *testing.T) (answers []realAnswer) {
	for line := range strings.Lines(publicLines(t, "grounded-mtrag", "items.jsonl")) {
		var sources []string
		for _, source := range gjson.Get(line, "[question,context,history.#.content]|@flatten").Array() {
			sources = append(sources, source.Str)
		}
		for _, a := range gjson.Get(line, "answers").Array() {
			if !a.Get("human.faithfulness|@values|#(<4)").Exists() {
				answers = append(answers, realAnswer{a.Get("answer").Str, sources})
			}
		}
	}
	return answers
}

func TestThePricesAndPhonesVetoOnRealAnswers(t *testing.T) {
	grade, random := grounds(t, "grounded: {kinds: [prices, phones]}"), rand.New(rand.NewPCG(9, 10))
	for name, answers := range map[string][]realAnswer{"tau-bench": agentReplies(t), "MTRAG": faithfulAnswers(t)} {
		failed, changed, caught := 0, 0, 0
		for _, a := range answers {
			if g := grade("en", a.text, a.sources...); g.Outcome != eval.Pass {
				failed++
				t.Log(g.Explanation)
				continue
			}
			for e := range facts.Find(a.text) {
				if e.Kind != facts.Price && e.Kind != facts.Phone {
					continue
				}
				for range 5 {
					if wrong := a.text[:e.Start] + otherDigits(e.Text, random) + a.text[e.End:]; wrong != a.text {
						changed++
						if grade("en", wrong, a.sources...).Outcome == eval.Fail {
							caught++
						}
					}
				}
			}
		}
		t.Logf("%s: %d of %d fail, and %d of %d with a changed figure", name, failed, len(answers), caught, changed)
		if failed*1000 > len(answers)*14 || caught*1000 < changed*945 {
			t.Errorf("%s is worse than the manual says", name)
		}
	}
}

// otherDigits keeps a figure's first digit, and so its size, unless it is the only one.
func otherDigits(figure string, random *rand.Rand) string {
	keep := min(1, len(facts.Digits(figure))-1)
	return strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return r
		}
		if keep--; keep >= 0 {
			return r
		}
		return '0' + random.Int32N(10)
	}, figure)
}

func BenchmarkGrounded(b *testing.B) {
	for name, sentence := range map[string]string{
		"prose":   "We are glad to help with your order, and will write again as soon as it has left our warehouse in week %d. ",
		"figures": "$%d.50, +1 415 555 %04[1]d on 5 May. ",
	} {
		for _, size := range []int{20_000, 200_000} {
			var text strings.Builder
			for i := 0; text.Len() < size; i++ {
				fmt.Fprintf(&text, sentence, i)
			}
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				grade := grounds(b, "grounded")
				b.SetBytes(int64(size))
				for b.Loop() {
					grade("en", text.String()+" It is $0.07.", text.String())
				}
			})
		}
	}
}
