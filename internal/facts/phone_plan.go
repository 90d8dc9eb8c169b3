package facts

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gavel-eval/gavel/internal/text"
)

// The table is generated, as libphonenumber's Go port parses all of its data when a program starts.
//
//go:embed data/phones.tsv
var phoneTable string

// A plan is one region's numbering plan.
type plan struct {
	// code is the calling code, and trunk what a national number starts with in its place.
	code, trunk string
	number      func() *regexp.Regexp
}

type planIndex struct {
	byRegion map[string]*plan
	byCode   map[string][]*plan
}

var plans = sync.OnceValue(func() planIndex {
	index := planIndex{map[string]*plan{}, map[string][]*plan{}}
	for row := range rows(phoneTable) {
		p := &plan{code: row[1], trunk: row[2], number: text.Pattern("^(?:" + row[3] + ")$")}
		index.byRegion[row[0]], index.byCode[p.code] = p, append(index.byCode[p.code], p)
	}
	return index
})

// plansOf returns the plans whose calling code the digits start with.
func plansOf(digits string) []*plan {
	for size := 1; size <= min(3, len(digits)); size++ {
		if found := plans().byCode[digits[:size]]; found != nil {
			return found
		}
	}
	return nil
}

func isInternational(digits string) bool {
	return slices.ContainsFunc(plansOf(digits), func(p *plan) bool { return p.number().MatchString(digits[len(p.code):]) })
}

// hasNational reports whether digits are a whole number as it is dialled within the region.
func (p *plan) hasNational(digits string) bool {
	rest, hasTrunk := strings.CutPrefix(digits, p.trunk)
	isOptional := p.code == "1" || p.code == "55" || p.code == "86" // North America, Brazil and China mostly leave it out
	return (hasTrunk || isOptional) && p.number().MatchString(rest)
}

// isNational reports whether digits are a number of the reader's region. Without one, or if they are set out as a phone
// number, they may also be North American, Russian or a Brazilian mobile's: most other national numbers are known by their
// leading 0.
func (r *Reader) isNational(digits string, isSetOut bool) bool {
	in := func(region string) bool {
		p := plans().byRegion[region]
		if p != nil && p.code == "1" {
			return slices.ContainsFunc(plans().byCode["1"], func(p *plan) bool { return p.hasNational(digits) })
		}
		return p != nil && p.hasNational(digits)
	}
	return len(digits) >= 8 && (in(r.region) || (r.region == "" || isSetOut) && (in("US") || in("RU")) ||
		isSetOut && len(digits) == 11 && digits[2] == '9' && in("BR"))
}

// lacksOnlyPlus reports whether digits are a whole number with its country's code. Many an id would pass for one, so the
// code must be the reader's own, or be set apart as the first group.
func (r *Reader) lacksOnlyPlus(digits, firstGroup string) bool {
	const shortest = 10
	found := plansOf(digits)
	if len(digits) < shortest || found == nil {
		return false
	}
	isOwn := slices.Contains(found, plans().byRegion[r.region])
	return (isOwn || firstGroup == found[0].code) && isInternational(digits)
}

// SamePhone reports whether two values can be one phone number, of which one may lack the country's code.
func SamePhone(a, b string) bool {
	if strings.HasPrefix(b, "+") {
		a, b = b, a
	}
	if strings.HasPrefix(b, "+") {
		return a == b
	}
	found := plansOf(strings.TrimPrefix(a, "+"))
	if a[0] == '+' && found != nil && b == found[0].trunk+a[1+len(found[0].code):] {
		return true
	}
	x, y := strings.TrimLeft(a, "+0"), strings.TrimLeft(b, "+0")
	if len(x) < len(y) {
		a, b, x, y = b, a, y, x
	}
	// A leading 0 marks a number that is whole but for its country.
	return x == y || len(y) >= 7 && len(x)-len(y) <= 3 && strings.HasSuffix(x, y) && a[0] != '0' && b[0] != '+'
}
