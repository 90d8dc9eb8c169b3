package facts

import (
	"slices"
	"strings"
)

// joinRange lets the two ends of a range share what only one of them says, as in "€10-20", "5 to 6 million" and
// "9-18 Uhr". After a dash a price is certain. Otherwise the reading is only implied.
func (sc *scanner) joinRange(from, to *Entity) {
	const longest = 12
	if to.Start-from.End > longest || from.Kind != Number && to.Kind != Number && to.zeros == 0 {
		return
	}
	between := strings.Trim(sc.s[from.End:to.Start], " .")
	isDash := between == "-" || between == "~" || between == "〜"
	if !isDash && !sc.means(untilWord, between) {
		return
	}
	isTight := isDash && to.Start-from.End == len(between)
	switch {
	case from.Kind == to.Kind && to.Kind != Number:
	case from.Kind == Price && isTight:
		to.Kind, to.Currencies = Price, from.Currencies
	case from.Kind == Number && to.Kind == Price && isTight:
		from.Kind, from.Currencies = Price, to.Currencies
	case from.Kind == Price:
		to.Implied = &Entity{Kind: Price, Values: to.Values, Currencies: from.Currencies}
	case to.Kind == Price:
		from.Implied = &Entity{Kind: Price, Values: from.Values, Currencies: to.Currencies}
	case to.Kind == Time:
		from.Implied = sc.asTime(from)
	case from.Kind == Time:
		to.Implied = sc.asTime(to)
	case from.Kind == Number && to.Kind == Number && sc.endsHours(to.End) && sc.asTime(from) != nil && sc.asTime(to) != nil:
		from.Implied, to.Implied = sc.asTime(from), sc.asTime(to)
	}
	if to.zeros > 0 && from.zeros == 0 && (from.Kind == Number || from.Kind == Price) {
		from.Implied = &Entity{Kind: to.Kind, Values: scaled(from.Values, to.zeros), Currencies: to.Currencies}
	}
}

// endsHours reports whether no word follows a range, or one for hours.
func (sc *scanner) endsHours(end int) bool {
	unit, _ := sc.afterSpace(timeUnit, sc.s[end:])
	return slices.Contains(unit, "hour") || firstWord(strings.TrimPrefix(sc.s[end:min(len(sc.s), end+8)], " ")) == ""
}

// asTime returns what a number such as 9 or 17.30 is as a time, or nil.
func (sc *scanner) asTime(e *Entity) *Entity {
	hour, minute, _ := strings.Cut(sc.s[e.Start:e.End], ".")
	if len(hour) > 2 || atoi(hour) > 24 || Digits(hour) != hour || minute != "" && (len(minute) != 2 || minute > "59") {
		return nil
	}
	return &Entity{Kind: Time, Values: timeValues(hour, atoi(minute), "")}
}
