package facts_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/internal/facts"
)

func describe(text string) string {
	var found []string
	for e := range facts.Find(text) {
		found = append(
			found,
			strings.TrimSpace(fmt.Sprintf("%s<%s> %s %s", e.Kind, e.Text, strings.Join(e.Values, "|"), currencyOf(e))),
		)
	}
	return strings.Join(found, "; ")
}

func currencyOf(e facts.Entity) string {
	if slices.Contains(e.Currencies, "USD") && slices.Contains(e.Currencies, "CAD") {
		return "$"
	}
	return strings.Join(e.Currencies, "|")
}

func TestFind(t *testing.T) {
	for text, want := range map[string]string{
		"1 299,50 or 1,299.50 or 1.299,50":  "number<1 299,50> 1299.5; number<1,299.50> 1299.5; number<1.299,50> 1299.5",
		"1\u202f299,50\u00a0€":              "price<1\u202f299,50\u00a0€> 1299.5 EUR",
		"CHF 1'299.50, ₹1,29,999 and $.99":  "price<CHF 1'299.50> 1299.5 CHF; price<₹1,29,999> 129999 INR; price<$.99> 0.99 $",
		"1,299 of ٣٠ and ３０":                "number<1,299> 1299|1.299; number<٣٠> 30; number<３０> 30",
		"10–20 € for 1.5 million":           "price<10> 10 EUR; price<20 €> 20 EUR; number<1.5 million> 1500000",
		"a 2-year warranty, 3 to 5 days":    "number<2> 2; number<3> 3; number<5> 5",
		"1. Pack it [2].\n2) Send. Step 3.": "",
		"ORD-48213, v1.2.3":                 "code<ORD-48213> 48213; code<v1.2.3> 1|2|3",

		"2024-05-20, 20.05.2024, 05/06/2024":          "date<2024-05-20> 2024-05-20; date<20.05.2024> 2024-05-20; date<05/06/2024> 2024-06-05|2024-05-06",
		"May 20th, 2024 or 20. Mai 2024":              "date<May 20th, 2024> 2024-05-20; date<20. Mai 2024> 2024-05-20",
		"20 травня; 2024年5月20日, in June 2025":         "date<20 травня> --05-20; date<2024年5月20日> 2024-05-20; date<June 2025> 2025-06",
		"1. Jan Vogel\n2. Mei Brown\n3. Mai ist frei": "date<3. Mai> --05-03",
		"the 2 may differ":                            "number<2> 2",
		"2 pm, 14:00 Uhr":                             "time<2 pm> 14:00; time<14:00 Uhr> 14:00",

		"+49 30 23125 042 or 030 23125042.":  "phone<+49 30 23125 042> +493023125042; phone<030 23125042> 03023125042",
		"+44 (0)20 7946 0958 24/7":           "phone<+44 (0)20 7946 0958> +442079460958; number<24> 24; number<7> 7",
		"(202) 555-0143 or call 555-0143":    "phone<(202) 555-0143> 2025550143; phone<555-0143> 5550143",
		"order number 0301234567":            "number<0301234567> 301234567",
		"from 2019-2024":                     "number<2019> 2019; number<2024> 2024",
		"Mail Jana.V@Shop.example.":          "email<Jana.V@Shop.example> jana.v@shop.example",
		"4111 1111 1111 1111":                "card<4111 1111 1111 1111> 4111111111111111",
		"4111111111111112":                   "number<4111111111111112> 4111111111111112",
		"DE89 3704 0044 0532 0130 00 please": "iban<DE89 3704 0044 0532 0130 00> DE89370400440532013000",
		"192.0.2.1 and 2001:db8::1":          "ip<192.0.2.1> 192.0.2.1; ip<2001:db8::1> 2001:db8::1",

		"(see https://a.example/x_(1)?n=2).":    "link<https://a.example/x_(1)?n=2>",
		"[a](//b.example/1), www.c.pl, d.com/e": "link<//b.example/1>; link<www.c.pl>; link<d.com/e>",
		`{"u":"https://a.example/x\nnext"}`:     "link<https://a.example/x>",
		"Read returns.md and main.py":           "",
	} {
		if got := describe(text); got != want {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestSamePhone(t *testing.T) {
	for _, tt := range []struct {
		a, b string
		same bool
	}{
		{"+493023125042", "03023125042", true},
		{"+12025550143", "2025550143", true},
		{"+493023125042", "+433023125042", false},
		{"03023125042", "03023125043", false},
		{"03023125042", "23125042", false},
	} {
		if facts.SamePhone(tt.a, tt.b) != tt.same || facts.SamePhone(tt.b, tt.a) != tt.same {
			t.Errorf("%s and %s: want %v", tt.a, tt.b, tt.same)
		}
	}
}

func TestReplace(t *testing.T) {
	got := facts.Replace("Für 3\u00a0€: +49\u00a030\u00a023125042, a@b.example!", func(e facts.Entity) string {
		if e.Kind == facts.Price {
			return e.Text
		}
		return "<" + string(e.Kind) + ">"
	})
	if want := "Für 3\u00a0€: <phone>, <email>!"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEntitiesAreOrderedPiecesOfAnyText(t *testing.T) {
	pieces := strings.Split(
		"0|1|12|299|2024|0049|4111| | |.|,|-|/|:|+|(|)|[|]|@|€|$|DE|May|h|pm|call |http|://|www|com|a|T|\\n|\n|\u00a0|\u200b|٣|月|日|\xff|](|'|k|::|_",
		"|",
	)
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		var text string
		for range random.IntN(14) {
			text += pieces[random.IntN(len(pieces))]
		}
		done := 0
		for e := range facts.Find(text) {
			if e.Start < done || e.End <= e.Start || e.Text != text[e.Start:e.End] {
				t.Fatalf("%q: %+v after %d", text, e, done)
			}
			done = e.End
		}
	}
}
