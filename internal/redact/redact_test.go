package redact_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/check"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/facts"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/redact"
)

func redactor(t testing.TB, cfg redact.Config, key string) *redact.Redactor {
	t.Helper()
	r, err := redact.New(cfg, []byte(key))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func kinds(text string) (all []facts.Kind) {
	for e := range facts.Find(text) {
		all = append(all, e.Kind)
	}
	return all
}

func TestStandInsKeepTheirKind(t *testing.T) {
	cfg := redact.Config{Patterns: map[string]string{"customer": `KD-\d{6}`}}
	for text, secret := range map[string]string{
		"Write to Anna.Berg@mail.example.":                     "Berg",
		"Call +49 30 23125042 24 hours a day.":                 "23125042",
		"Ruf 030 23125042 an, für 5 €.":                        "23125042",
		"I paid 20 EUR 0171 2345678 is my number":              "2345678",
		"Come on 5 May 06 12 34 56 78":                         "34 56",
		"Send 0171 2345678 20 EUR":                             "2345678",
		"(202) 555-0143":                                       "555-0143",
		"Card 4111 1111 1111 1111, valid to 05/29":             "4111 1111",
		"IBAN DE89 3704 0044 0532 0130 00 please":              "3704 0044",
		"From 203.0.113.7 and fe80::1ff:fe23:4567.":            "113.7",
		"I am KD-482130.":                                      "482130",
		"https://shop.example/u?mail=anna%40mail.example&x=1":  "anna",
		"https://shop.example/u?phone=2025550143":              "2025550143",
		"See http://203.0.113.7:8080/admin":                    "113.7",
		`{"to": "Hi\nanna\u0040mail.example", "n": [1, -2.5]}`: "anna",
	} {
		for key := range 20 {
			r := redactor(t, cfg, fmt.Sprint(key))
			got := r.Text(text)
			if strings.Contains(got, secret) || r.Text(got) != got || json.Valid([]byte(got)) != json.Valid([]byte(text)) {
				t.Fatalf("%q became %q, and then %q", text, got, r.Text(got))
			}
			if text[0] != '{' && !slices.Equal(kinds(got), kinds(text)) {
				t.Fatalf("%q has %v, and %q has %v", text, kinds(text), got, kinds(got))
			}
		}
	}
}

func TestOtherTextStays(t *testing.T) {
	r := redactor(t, redact.Config{Keep: []string{"+49 30 23125000", "@Shop.example"}}, "k")
	for _, text := range []string{
		"Order 0123456789 of 2024-05-20 costs 1.299,00 €; see https://shop.example/a%20b?x=1.",
		"Call 030 23125000 or +49 (0)30 23125000, or write to help@shop.example.",
		`{ "order_id": "0123456789",  "total": 1e3 }`,
	} {
		if got := r.Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestAnInventedNumberStillDiffers(t *testing.T) {
	r := redactor(t, redact.Config{}, "k")
	value := func(text string) string { return slices.Collect(facts.Find(text))[0].Values[0] }
	numbers := []string{
		"+49 30 23125042", "0049 30 2312 5042", "030/23125042", "+49 30 23125043", "+43 30 23125042",
		"+1 202 555 0143", "(202) 555-0143", "1-202-555-0143", "+421 2 5555 0143", "02 5555 0143",
	}
	for _, a := range numbers {
		for _, b := range numbers {
			if before := facts.SamePhone(value(a), value(b)); before != facts.SamePhone(value(r.Text(a)), value(r.Text(b))) {
				t.Errorf("%s and %s are the same: %v; not so %s and %s", a, b, before, r.Text(a), r.Text(b))
			}
		}
	}
	seen := map[string]bool{}
	for n := range 20000 {
		seen[r.Text(fmt.Sprintf("+49 30 231%05d", n))] = true
	}
	if len(seen) != 20000 {
		t.Errorf("20000 numbers have %d stand-ins", len(seen))
	}
}

func TestGroundednessIsTheSameAfterwards(t *testing.T) {
	r := redactor(t, redact.Config{Patterns: map[string]string{"customer": `KD-\d{6}`}}, "k")
	var cfg check.Config
	builder, err := check.NewBuilder(check.Env{})
	if err = cmp.Or(err, config.Decode("grounded", problem.Place{}, &cfg)); err != nil {
		t.Fatal(err)
	}
	grounded, err := builder.Build(cfg)
	if err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct {
		context, answer string
		want            eval.Outcome
	}{
		{"Hotline: +49 30 23125042", "Call 030 / 231 250 42.", eval.Pass},
		{"Hotline: +49 30 23125042", "Call 030 / 231 250 43.", eval.Fail},
		{"Hotline: +49 30 23125042", "Call +43 30 23125042.", eval.Fail},
		{"On file: 2025550143", "We will ring (202) 555-0143.", eval.Pass},
		{"On file: (202) 555-0143", "We have 2025550143.", eval.Pass},
		{"On file: (202) 555-0143", "Call 555-0143.", eval.Pass},
		{"On file: 493023125042", "We will ring +49 30 23125042.", eval.Pass},
		{`{"phone": "493023125042"}`, "We will ring +49 30 23125042.", eval.Pass},
		{`{"contact": 3023125042}`, "We will ring +49 30 23125042.", eval.Pass},
		{`{"phone": "493023125042"}`, "We will ring +49 30 23125043.", eval.Fail},
		{"Write to Help@shop.example", "Write to help@shop.example.", eval.Pass},
		{"Write to help@shop.example", "Write to support@shop.example.", eval.Fail},
		{"You are KD-482130", "You are KD-482130.", eval.Pass},
		{"You are KD-482130", "You are KD-482131.", eval.Fail},
	} {
		rawCase, rawAnswer := &eval.Case{Context: []eval.Document{{Text: tt.context}}}, &eval.Answer{Text: tt.answer}
		c, a := r.Exchange(rawCase, rawAnswer)
		got, err := grounded.Grade(t.Context(), c, a)
		if err != nil || got.Outcome != tt.want || a.Text == tt.answer || c.Context[0].Text == tt.context {
			t.Errorf("%q by %q: %s, %v; want %s", a.Text, c.Context[0].Text, got.Outcome, err, tt.want)
		}
		joinedCase, joined := r.Join(r.Case(rawCase), r.Answer(rawAnswer))
		if joined.Text != a.Text || joinedCase.Context[0] != c.Context[0] {
			t.Errorf(
				"cleaned apart and joined: %q by %q; want %q by %q",
				joined.Text,
				joinedCase.Context[0].Text,
				a.Text,
				c.Context[0].Text,
			)
		}
	}
}

func TestTheKeyDecides(t *testing.T) {
	dir, unset := t.TempDir(), func(string) string { return "" }
	got := make([]string, 5)
	var group sync.WaitGroup
	for i, dir := range []string{dir, dir, dir, dir, t.TempDir()} {
		group.Go(func() {
			key, err := redact.LoadKey(func() (string, error) { return dir, nil }, unset)
			if err != nil {
				t.Error(err)
			}
			got[i] = redactor(t, redact.Config{}, string(key)).Text("+49 30 23125042")
		})
	}
	group.Wait()
	if len(slices.Compact(got)) != 2 {
		t.Errorf("want one stand-in for each folder, got %q", got)
	}
	if _, err := redact.LoadKey(nil, func(string) string { return "secret" }); err == nil {
		t.Error("a short key was accepted")
	}
}

func TestEveryTextOfARecord(t *testing.T) {
	const mail = "anna@mail.example"
	r, texts := redactor(t, redact.Config{}, "k"), []string{mail}
	calls := []eval.ToolCall{
		{Name: "sms", Arguments: `{"mobileNumber": 2025550143}`},
	}
	documents := []eval.Document{
		{ID: mail, Text: mail},
	}
	state := json.RawMessage(`{"` + mail + `": 1}`)
	c := &eval.Case{
		ID:               mail,
		Locale:           mail,
		Source:           mail,
		Tags:             texts,
		Input:            []eval.Message{{Content: mail, ToolCalls: calls}},
		Context:          documents,
		Reference:        texts,
		ExpectedBehavior: mail,
		Expected: &eval.Expected{
			Label:          mail,
			MustMention:    texts,
			MustNotMention: texts,
			Documents:      texts,
			State:          state,
		},
		Checks:   state,
		Metadata: map[string]any{"user": map[string]any{"mails": []any{mail}}},
	}
	data, err := json.Marshal(
		[]any{r.Case(c), r.Answer(&eval.Answer{Text: mail, Documents: documents, ToolCalls: calls, State: state}).Packed()},
	)
	got := string(data)
	if err != nil || strings.Contains(got, "anna") || strings.Contains(got, "2025550143") ||
		strings.Count(got, r.Text(mail)) != 20 {
		t.Errorf("got %s, %v", got, err)
	}
	if c.Input[0].Content != mail || texts[0] != mail {
		t.Error("the original was changed")
	}
}

func TestBadSettings(t *testing.T) {
	for want, cfg := range map[string]redact.Config{
		"is not valid":          {Patterns: map[string]string{"a": "("}},
		"matches an empty text": {Patterns: map[string]string{"a": `\d*`}},
		"use letters":           {Patterns: map[string]string{"a 1": "x"}},
		"would not be replaced": {Keep: []string{"hotline"}},
	} {
		if err := cfg.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkText(b *testing.B) {
	r := redactor(b, redact.Config{}, "k")
	const prose = "You can return unused items within 30 days of delivery, and we refund the price. "
	text := strings.Repeat(prose, 12) + "Call +49 30 23125042 or write to anna@mail.example."
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		r.Text(text)
	}
}

func TestKeysPasswordsAndNationalNumbersAreReplaced(t *testing.T) {
	r := redactor(t, redact.Config{}, "k")
	for form, secret := range map[string]string{
		"Use %s now.":                  "sk-proj-" + strings.Repeat("aB3", 12),
		"id=%s":                        "AKIA" + strings.Repeat("A7", 8),
		"Authorization: Bearer %s":     "abc123def456",
		"My password is %s.":           "hunter22",
		"**Password:** %s":             "letmein",
		"Mein Passwort lautet %s":      "hunter22",
		`password: "%s"`:               "correct horse battery",
		"aws_secret_access_key = %s":   "wJalrXUtnFEMI/K7MDENG",
		"Authorization: Basic %s":      "dXNlcjpwYXNzd29yZA==",
		"redis://:%s@cache":            "swordfish",
		"Получатель заказа: %s":        "8 916 222-33-45",
		"Пароль: %s":                   "солнышко",
		`{"password":"%s"}`:            "letmein",
		"postgres://app:%s@db/shop":    "swordfish",
		"It is %s":                     "ghp_" + strings.Repeat("x9", 18),
		"Я Иван, %s, жду.":             "8 916 222-33-44",
		"You can reach me at %s, bye.": "4155552671",
	} {
		clean := r.Text(fmt.Sprintf(form, secret))
		if strings.Contains(clean, secret) || r.Text(clean) != clean {
			t.Errorf("%s became %q, and then %q", form, clean, r.Text(clean))
		}
	}
	for _, text := range []string{"My password is wrong.", "Reset your password here.", "token: 512", "The task-force-of-the-whole-shop."} {
		if clean := r.Text(text); clean != text {
			t.Errorf("%q became %q", text, clean)
		}
	}
}

func TestRememberingChangesNoMask(t *testing.T) {
	r := redactor(t, redact.Config{Keep: []string{"help@shop.example"}}, "key")
	for _, text := range []string{
		"It takes 3 to 5 days.",
		"Write to help@shop.example.",
		"See https://shop.example/?to=help%40shop.example",
		r.Text("Call +49 30 23125042."),
	} {
		remembering := r.Remembering()
		if got, want := remembering.Mask(remembering.Text(text)), r.Mask(text); got != want {
			t.Errorf("the mask is %q, not %q", got, want)
		}
	}
}
