package facts

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// joinRange lets the two ends of a range share what only one of them says, as in "€10-20", "5 to 6 million",
// "3 to 5 May" and "9-18 Uhr". Where the number may as well be something else, that reading is only implied.
func (sc *scanner) joinRange(from, to *Entity) {
	const longest = 12
	mayShare := from.Kind == Number || to.Kind == Number || to.zeros > 0 || from.Kind == Time && to.Kind == Time
	if to.Start-from.End > longest || !mayShare {
		return
	}
	between := strings.Trim(sc.s[from.End:to.Start], " .")
	isDash := between == "-" || between == "~" || between == "〜"
	isUntil := isDash || sc.means(untilWord, between) || to.Kind == Date && sc.means(untilWord, firstWord(between))
	if !isUntil && !sc.means(andWord, between) {
		return
	}
	isTight := isDash && to.Start-from.End == len(between)
	switch {
	case from.Kind == to.Kind && to.Kind != Number:
	case from.Kind == Price && to.Kind == Number:
		to.alsoReadAs(priceLike(from, to.Values), isTight)
	case from.Kind == Number && to.Kind == Price:
		from.alsoReadAs(priceLike(to, from.Values), isTight || isUntil && to.zeros == 0 && risesTo(from, to))
	case from.Kind == Number && to.Kind == Time:
		from.alsoReadAs(sc.asTime(from), true)
	case from.Kind == Time && to.Kind == Number:
		to.alsoReadAs(sc.asTime(to), false)
	case from.Kind == Number && to.Kind == Date:
		from.alsoReadAs(dayBeside(to, from, -1), isUntil)
	case from.Kind == Date && to.Kind == Number:
		to.alsoReadAs(dayBeside(from, to, +1), isTight)
	case from.Kind == Number && to.Kind == Number && sc.endsHours(to.End) && sc.asTime(from) != nil && sc.asTime(to) != nil:
		from.Implied, to.Implied = sc.asTime(from), sc.asTime(to)
	}
	orderTimes(from.time(), to.time())
	if to.zeros > 0 && from.zeros == 0 && (from.Kind == Number || from.Kind == Price) {
		from.Implied = &Entity{Kind: to.Kind, Values: scaled(from.Values, to.zeros), Currencies: to.Currencies}
	}
}

// alsoReadAs gives a number another reading, which may be nil. One that is sure takes its place.
func (e *Entity) alsoReadAs(other *Entity, isSure bool) {
	if other == nil || !isSure {
		e.Implied = other
		return
	}
	e.Kind, e.Values, e.Currencies = other.Kind, other.Values, other.Currencies
}

func priceLike(price *Entity, values []string) *Entity {
	return &Entity{Kind: Price, Values: values, Currencies: price.Currencies}
}

// risesTo reports whether two amounts are near enough to be the ends of one range.
func risesTo(from, to *Entity) bool {
	low, _ := strconv.ParseFloat(from.Values[0], 64) // values are plain decimals
	high, _ := strconv.ParseFloat(to.Values[0], 64)
	return low < high && high <= 20*low
}

// dayBeside returns a number as a day in the month of a date, if it is on that side of it: -1 is before. Else it is nil.
func dayBeside(date, day *Entity, side int) *Entity {
	value, n := date.Values[0], atoi(day.Values[0])
	if strings.Count(value, "-") < 2 || n < 1 || n > 31 || cmp.Compare(n, atoi(value[len(value)-2:])) != side {
		return nil
	}
	return &Entity{Kind: Date, Values: []string{fmt.Sprintf("%s%02d", value[:len(value)-2], n)}}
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
