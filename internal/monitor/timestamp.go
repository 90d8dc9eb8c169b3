package monitor

import (
	"fmt"
	"github.com/gavel-eval/gavel/internal/text"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/internal/dataset"
)

var timeLayouts = []string{
	time.RFC3339,
	"2006-01-02T15:04:05",
	"2006-01-02 15:04:05Z07:00",
	"2006-01-02 15:04:05Z07",
	"2006-01-02 15:04:05",
	"2006-01-02T15:04:05Z0700",
	"2006-01-02 15:04:05 -0700",
	"2006-01-02 15:04:05 UTC",
	"2006-01-02 15:04",
	"2006-01-02T15:04",
	time.DateOnly,
	"2006/1/2 15:04:05",
	"2006/1/2 15:04",
	"2006/1/2",
	"2.1.2006 15:04:05",
	"2.1.2006 15:04",
	"2.1.2006",
	"2. 1. 2006 15:04:05",
	"2. 1. 2006 15:04",
	"2. 1. 2006",
	"2 Jan 2006 15:04:05",
	"2 Jan 2006",
	"2-Jan-2006",
	"Jan 2, 2006",
	"January 2, 2006",
	"2 January 2006",
	time.RFC1123Z,
	"Mon, 02 Jan 2006 15:04:05 GMT",
}

var (
	slashedDate = text.Pattern(`^\d\d?/\d\d?/\d\d`)
	dateOrders  = map[string]string{"day_first": "2/1/", "month_first": "1/2/"}
)

// slashedLayouts are those of a date such as 3/4/2026, which is either of two days unless the suite says which.
func slashedLayouts(order string) (layouts []string) {
	for _, year := range []string{"2006", "06"} {
		for _, clock := range []string{"", " 15:04", " 15:04:05", " 3:04 PM", " 3:04:05 PM", ", 15:04:05", ", 3:04:05 PM"} {
			layouts = append(layouts, dateOrders[order]+year+clock)
		}
	}
	return layouts
}

// parseTime reads a time, in UTC unless it has an offset.
func (m *Monitor) parseTime(text string) (at time.Time, err error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return at, nil
	}
	layouts, order := timeLayouts, m.suite.Monitor.DateOrder
	if strings.Contains(text, "/") && slashedDate().MatchString(text) {
		if order == "" {
			return at, fmt.Errorf(
				"timestamp is %.40q; set monitor.date_order to day_first or month_first",
				m.redactor.Text(text),
			)
		}
		layouts = slashedLayouts(order)
	}
	for _, layout := range layouts {
		at, err = time.Parse(layout, text)
		if err == nil {
			break
		}
	}
	if err != nil {
		if n, numberErr := dataset.ParseNumber(text); numberErr == nil && n > 1e9 && n < 1e19 {
			for n > 1e10 { // milliseconds, microseconds or nanoseconds
				n /= 1000
			}
			at, err = time.UnixMicro(int64(n*1e6)), nil
		}
	}
	switch {
	case err != nil: // replaced first, since half an address is not recognised
		return at, fmt.Errorf("timestamp is %.40q; write such as 2026-03-01T09:30:00Z, or Unix time", m.redactor.Text(text))
	case inFuture(at):
		return at, fmt.Errorf("timestamp is %.40q, which is in the future; correct it", text)
	}
	return at, nil
}

// inFuture allows for a local time with no offset. A later one would pass for the newest day of the trend.
func inFuture(at time.Time) bool { return time.Until(at) > 15*time.Hour }
