package call

import (
	"strings"

	"github.com/gavel-eval/gavel/internal/text"
)

// One slash is enough, since a URL that was taken for a path may have been cleaned.
var databaseURL = text.Pattern(`postgres(ql)?:/(\S*:\S*@|\S*password=)\S*`)

// MaskDatabase hides each PostgreSQL URL that holds a password, as in a message about one that was
// given in place of a file or a run.
func MaskDatabase(message string) string {
	return databaseURL().ReplaceAllStringFunc(message, func(url string) string {
		if strings.Contains(url, "//USER:PASSWORD@") { // the form, as hints show it
			return url
		}
		return "postgres://" + Mask + " (a store's URL goes after --db)"
	})
}
