package judge

import (
	"regexp"
	"strings"

	"github.com/gavel-eval/gavel/internal/text"
)

var (
	// A single quote counts only between words, where it is no apostrophe.
	quotation = regexp.MustCompile(
		`"([^"]*)"|„([^“”]*)[“”]|“([^”]*)”|«([^»]*)»|(?:^|[\s(])['‘](\pL(?:[^'‘’]|['’]\pL)*)['’](?:[\s).,;:]|$)`,
	)
	omission = regexp.MustCompile(`\.\.\.|…|\[[^\]]*\]`)
)

// minQuoted is the fewest words that make a quotation. Fewer are often a term or scare quotes.
const minQuoted = 3

// inventions returns the flags of an explanation that cites what the judge was not shown.
func (m Member) inventions(r reading, q *question) []string {
	flags := inventedQuotes(r.explanation, q)
	if len(flags) > 0 || m.mayOnlyScore && r.score != nil { // code that scores explains itself by its own figures
		return flags
	}
	return inventedFigures(r.explanation, r.score, q)
}

// inventedQuotes returns a flag for each quotation in an explanation that is not in the prompt.
func inventedQuotes(explanation string, q *question) (flags []string) {
	var seen string
	for _, m := range quotation.FindAllStringSubmatch(explanation, -1) {
		quoted := strings.Join(m[1:], "")
		for _, piece := range omission.Split(quoted, -1) {
			words := text.Words(piece)
			if len(words) < minQuoted || strings.Contains(q.prompt, piece) {
				continue
			}
			if seen == "" {
				seen = strings.Join(text.Words(q.system+"\n"+q.prompt), " ")
			}
			if !strings.Contains(seen, strings.Join(words, " ")) {
				flags = append(flags, "The explanation quotes "+text.Quote(quoted)+", which is nowhere in what the judge saw.")
				break
			}
		}
	}
	return flags
}
