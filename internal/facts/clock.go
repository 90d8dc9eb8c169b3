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
	if next := byteAt(strings.TrimPrefix(s[end:], " "), 0) | 0x20; next == 'a' || next == 'p' {
		if m := halfOfDay().FindStringSubmatch(s[end:]); m != nil {
			return found(Time, i, i+end+len(m[0]), timeValues(hour, minute, strings.ToLower(m[1]))...)
		}
	}
	if mark == 0 && strings.HasPrefix(s[end:], "-00") && !isDigit(byteAt(s, end+3)) && sc.decimal == "," { // с 9-00
		return found(Time, i, i+end+3, timeValues(hour, 0, "")...)
	}
	if half, n := sc.afterSpace(halfOfDayWord, s[end:]); half != nil && atoi(hour) <= 12 {
		return found(Time, i, i+end+n, timeValues(hour, minute, half[0])...)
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
