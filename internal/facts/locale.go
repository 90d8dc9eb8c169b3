package facts

import (
	_ "embed"
	"iter"
	"strings"
	"sync"

	"golang.org/x/text/language"
)

//go:embed data/formats.tsv
var formatTable string

// A Reader reads texts as the people of one locale write them. It is safe for concurrent use.
type Reader struct {
	// language and region are "" without a locale. Both readings of 1,299 and of 05/06/2024 then count.
	language, region string
	decimal, group   string
	// shortDate is such as M/d/y.
	shortDate string
	// own holds the words that are read only here, as they mean other things elsewhere.
	own func() vocabulary
}

var (
	anyLocale = &Reader{own: sync.OnceValue(func() vocabulary { return vocabularyOf("en") })}
	readers   sync.Map // by language and region
)

// In returns the reader for a locale such as de or en-GB. One that is empty or unknown settles nothing.
func In(locale string) *Reader {
	if locale == "" {
		return anyLocale
	}
	base, _, region := language.Make(locale).Raw()
	name := base.String() + "-" + region.String()
	r, ok := readers.Load(name)
	if !ok {
		r, _ = readers.LoadOrStore(name, newReader(base.String(), region.String()))
	}
	return r.(*Reader)
}

func newReader(lang, region string) *Reader {
	r := anyLocale
	for row := range rows(formatTable) { // a language's row comes before those of its regions
		if row[0] == lang || row[0] == lang+"-"+region {
			r = &Reader{language: lang, region: row[1], decimal: row[2], group: row[3], shortDate: row[4]}
		}
	}
	if r == anyLocale {
		return r
	}
	if plans().byRegion[region] != nil {
		r.region = region
	}
	if lang == "nb" || lang == "nn" { // CLDR keeps their words under Norwegian
		lang = "no"
	}
	r.own = sync.OnceValue(func() vocabulary { return vocabularyOf(lang, "en") })
	return r
}

// Unsettled returns a reader of the same words for which both readings of a figure count, as they must in JSON.
func (r *Reader) Unsettled() *Reader {
	return &Reader{language: r.language, region: r.region, own: r.own}
}

// rows yields the fields of each line of a table, but for its comments.
func rows(table string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for line := range strings.Lines(table) {
			if line[0] != '#' && !yield(strings.Split(strings.TrimRight(line, "\r\n"), "\t")) {
				return
			}
		}
	}
}
