package text

import (
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
)

func TestEqual(t *testing.T) {
	for _, same := range [][2]string{
		{"Café", "CAFE\u0301"}, {"30 днів", "30\u00a0ДНІВ"}, {"1 299", "1\u202f299"}, {"a b", " a \r\n\t b\n"},
		{"Straße", "STRASSE"}, {"STRAẞE", "strasse"}, {"İSTANBUL", "istanbul"}, {"I\u0307zmir", "izmir"}, {"KIRMIZI", "kırmızı"},
		{"ΟΔΟΣ", "οδος"}, {"don’t", "don't"}, {"пʼять", "п'ять"}, {"“a” – b", `"a" - b`}, {"３０日", "30日"}, {"ﬁn", "FIN"},
		{"pass\u00adword\u200b", "password"}, {"\ufeffyes", "yes"},
		{"1.0", "1"}, {"1E3", "1000"}, {"010", "10"}, {"−.50", "-0.5"}, {"+7", "7."},
	} {
		if !Equal(same[0], same[1]) {
			t.Errorf("%q and %q should be equal", same[0], same[1])
		}
	}
	for _, different := range [][2]string{
		{"cafe", "café"}, {"й", "и"}, {"ab", "a b"}, {"", "0"}, {"0x10", "16"}, {"1/2", "0.5"}, {"1,000", "1"}, {"010", "8"},
		{"9007199254740993", "9007199254740992"}, {"1e999999999", "1"},
	} {
		if Equal(different[0], different[1]) {
			t.Errorf("%q and %q should differ", different[0], different[1])
		}
	}
}

func TestLength(t *testing.T) {
	for s, want := range map[string]int{"": 0, "abc": 3, "привіт": 6, "Cafe\u0301": 4, "日本語": 3, "\u1112\u1161\u11ab": 1, "…": 1} {
		if got := Length(s); got != want {
			t.Errorf("Length(%q) = %d, want %d", s, got, want)
		}
	}
}

func TestQuote(t *testing.T) {
	if got, want := Quote("a\n\x1b", strings.Repeat("я", 81)), `"a\n\x1b", "`+strings.Repeat("я", 80)+`…"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// Working on stretches must give what working on the whole text would.
func TestEncodingNeverMatters(t *testing.T) {
	pieces := []string{
		"a",
		"E",
		"I",
		" ",
		"\n",
		"\u0301",
		"\u0307",
		"é",
		"İ",
		"ß",
		"Й",
		"한",
		"\u00a0",
		"’",
		strings.Repeat("x", 31),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var s string
		for range random.IntN(12) {
			s += pieces[random.IntN(len(pieces))]
		}
		if got, want := mapUnicode(s, norm.NFC.String), norm.NFC.String(s); got != want {
			t.Fatalf("%+q: got %+q, want %+q", s, got, want)
		}
		if nfc, nfd := Fold(norm.NFC.String(s)), Fold(norm.NFD.String(s)); nfc != nfd {
			t.Fatalf("%+q folds to %+q and %+q", s, nfc, nfd)
		}
	}
}

func BenchmarkFold(b *testing.B) {
	for name, sentence := range map[string]string{
		"ascii":    "We accept Returns within 30 days. ",
		"mixed":    strings.Repeat("We accept Returns within 30 days. ", 8) + "Don’t wait. ",
		"cyrillic": "Повернення протягом 30 днів. ",
	} {
		answer := strings.Repeat(sentence, 20_000/len(sentence))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(answer)))
			for b.Loop() {
				Fold(answer)
			}
		})
	}
}
