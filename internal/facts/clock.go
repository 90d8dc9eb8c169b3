package facts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/text"
)

var (
	halfOfDay = text.Pattern(`^ ?(?i:([ap])(?:m\b|\.m\.))`)
	// lateMinutes follow the word for the hour, as in "9 Uhr 30".
	lateMinutes  = text.Pattern(`^ ([0-5][05])(?:[.,;!?](?:\D|$)|$)`)
	asianMinutes = text.Pattern(`^ ?([0-5]?\d)[分분]`)
)

// clock reads a time of day.
func (sc *scanner) clock(i int) (Entity, bool) {
	s := sc.s[i:min(len(sc.s), i+48)]
	end := skip(s, 0, isDigit)
	hour, minute, mark := s[:end], 0, byte(0)
	if end > 2 || atoi(hour) > 24 {
		return Entity{}, false
	}
	if strings.IndexByte(":.h", byteAt(s, end)) >= 0 && skip(s, end+1, isDigit) == end+3 && s[end+1] < '6' {
		mark, minute, end = s[end], atoi(s[end+1:end+3]), end+3
		if mark == ':' && byteAt(s, end) == ':' && skip(s, end+1, isDigit) == end+3 {
			end = len(strings.TrimRight(s[:skip(s, end+3, func(c byte) bool { return isDigit(c) || c == '.' })], "."))
		}
	}
	withHalf := func(length int, half string) (Entity, bool) {
		return Entity{Kind: Time, Start: i, End: i + length, Values: timeValues(hour, minute, half), namesHalf: true}, true
	}
	if next := byteAt(strings.TrimPrefix(s[end:], " "), 0) | 0x20; next == 'a' || next == 'p' {
		if m := halfOfDay().FindStringSubmatch(s[end:]); m != nil {
			return withHalf(end+len(m[0]), strings.ToLower(m[1]))
		}
	}
	if mark == 0 && strings.HasPrefix(s[end:], "-00") && !isDigit(byteAt(s, end+3)) && sc.decimal == "," { // с 9-00
		return found(Time, i, i+end+3, timeValues(hour, 0, "")...)
	}
	if half, n := sc.afterSpace(halfOfDayWord, s[end:]); half != nil && atoi(hour) <= 12 {
		return withHalf(end+n, half[0])
	}
	_, clock := sc.afterSpace(clockWord, s[end:])
	unit, hours := sc.afterSpace(timeUnit, s[end:])
	switch {
	case clock > 0 && (clock > hours || mark != 0): // 時 is a time, and 時間 a duration
		end += clock
		if m := asianMinutes().FindStringSubmatch(s[end:]); m != nil {
			minute, end = atoi(m[1]), end+len(m[0])
		} else if m := lateMinutes().FindStringSubmatch(s[end:]); m != nil && mark == 0 {
			minute, end = atoi(m[1]), end+len(" 30")
		}
	case mark == '.' && slices.Contains(unit, "hour") && !strings.HasPrefix(strings.TrimSpace(s[end:]), "hour"):
		end += hours
	case mark != ':' && mark != 'h':
		return Entity{}, false
	}
	return found(Time, i, i+end, timeValues(hour, minute, "")...)
}

// timeValues returns the readings of a time. half is "a", "p" or "".
func timeValues(hour string, minute int, half string) (values []string) {
	h := atoi(hour)
	hours := []int{h % 24}
	switch {
	case half == "a":
		hours[0] = h % 12
	case half == "p":
		hours[0] = h%12 + 12
	case h < 12 && hour[0] != '0':
		hours = append(hours, h+12)
	}
	for _, h := range hours {
		values = append(values, fmt.Sprintf("%02d:%02d", h, minute))
	}
	return values
}

// time returns the entity's reading as a time, or nil.
func (e *Entity) time() *Entity {
	switch {
	case e.Kind == Time:
		return e
	case e.Implied != nil && e.Implied.Kind == Time:
		return e.Implied
	}
	return nil
}

// orderTimes settles the half of the day of a range's ends, where they tell it. Either may be nil.
func orderTimes(from, to *Entity) {
	if from == nil || to == nil {
		return
	}
	to.isLate = to.Values[0] <= from.Values[0] // 9:00-5:00
	// In 7:00-9:00 pm, the end speaks for both.
	from.isLate = len(from.Values) > 1 && from.Values[1] < to.Values[0] && to.namesHalf
}

// noteEvening marks a time that has a word such as "evening" near it.
func (sc *scanner) noteEvening(e *Entity) {
	const reach = 32
	if t := e.time(); t != nil && len(t.Values) > 1 && !t.isLate {
		t.isLate = sc.mentions(lateWord, sc.s[max(0, e.Start-reach):min(len(sc.s), e.End+reach)])
	}
}
