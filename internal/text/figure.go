package text

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// None stands for a figure that is undefined.
const None = "–"

// NoChange stands for a difference that may be noise.
const NoChange = "~"

// Number writes a rate as a percentage with one decimal and no sign. It is cut, not rounded,
// so that a near miss never shows as its threshold.
func Number(rate float64) string {
	return strconv.FormatFloat(math.Floor(rate*1000+1e-9)/10, 'f', 1, 64)
}

// Percent writes a rate, such as "96.0%".
func Percent(rate float64) string { return Number(rate) + "%" }

// Threshold writes a required rate in full, such as "95%" or "99.75%".
func Threshold(rate float64) string {
	return strconv.FormatFloat(math.Round(rate*1e10)/1e8, 'f', -1, 64) + "%"
}

// Range writes a rate with two ends: "96.0%" when they agree, else "90–100%".
func Range(low, high *float64) string {
	switch {
	case low == nil:
		return None
	case *low == *high:
		return Percent(*low)
	}
	return short(*low) + "–" + short(*high) + "%"
}

// Interval writes an interval of a rate, such as "86.5 – 98.9", or [None] for nil.
func Interval[I ~[2]float64](i *I) string {
	if i == nil {
		return None
	}
	end := func(rate float64) string {
		if rate == 0 || rate == 1 {
			return short(rate)
		}
		return strconv.FormatFloat(min(rate*100, 99.9), 'f', 1, 64)
	}
	return end((*i)[0]) + " – " + end((*i)[1])
}

func short(rate float64) string { return strings.TrimSuffix(Number(rate), ".0") }

// Points writes a change of a rate in percentage points, such as "-18.0".
func Points(change float64) string { return fmt.Sprintf("%+.1f", change*100) }

// P writes a p-value, such as "p=0.012" or "p<0.001".
func P(p float64) string {
	if p < 0.001 {
		return "p<0.001"
	}
	return fmt.Sprintf("p=%.3f", p)
}

// Cost writes US dollars, or "unknown" for nil.
func Cost(dollars *float64) string {
	switch {
	case dollars == nil:
		return "unknown"
	case *dollars > 0 && *dollars < 0.0001:
		return "<$0.0001"
	case *dollars > 0 && *dollars < 0.1:
		return fmt.Sprintf("$%.4f", *dollars)
	}
	return fmt.Sprintf("$%.2f", *dollars)
}

// CostOfThousand writes what 1,000 answers cost, given the cost of one. That of one is often too small to compare.
func CostOfThousand(dollarsEach *float64) string {
	if dollarsEach == nil {
		return Cost(nil)
	}
	return Cost(new(*dollarsEach * 1000))
}

// Seconds writes a length of time, such as "120 ms", "9.8 s" or "3m20s".
func Seconds(s float64) string {
	switch {
	case s < 0.01:
		return fmt.Sprintf("%.1f ms", s*1000)
	case s < 1:
		return fmt.Sprintf("%.0f ms", s*1000)
	case s < 90:
		return fmt.Sprintf("%.1f s", s)
	}
	return (time.Duration(s) * time.Second).String()
}

// Count writes a number with its regular noun, such as "1 case" or "2 cases".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Names lists the first few names and counts the rest.
func Names(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Rate is [Percent], or [None] for nil.
func Rate(rate *float64) string { return Range(rate, rate) }

// Decimal writes a figure with so many decimals, or [None] for nil.
func Decimal(x *float64, decimals int) string {
	if x == nil {
		return None
	}
	return strconv.FormatFloat(*x, 'f', decimals, 64)
}

// Age writes how long ago something was, such as "today" or "9 days ago".
func Age(d time.Duration) string {
	if days := int(d.Hours() / 24); days > 0 {
		return Count(days, "day") + " ago"
	}
	return "today"
}
