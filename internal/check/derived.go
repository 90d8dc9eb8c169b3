package check

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/gavel-eval/gavel/internal/facts"
	"github.com/gavel-eval/gavel/internal/text"
)

// Among many figures, some two add up to nearly anything. So a calculation counts only if it draws on few figures, or
// if few of the amounts around its result could have been reached as well.
const (
	fewOperands       = 4
	neighbours        = 3
	maxOperands       = 48
	maxReachableShare = 0.025
	// A price may be doubled or tripled, or multiplied by a count up to maxMultiplier that the answer names.
	maxMultiplier = 12
)

// cents is an amount in hundredths of its currency.
type cents int64

func toCents(value string) cents { return cents(math.Round(min(toNumber(value), 1e15) * 100)) }

func (c cents) String() string { return strconv.FormatFloat(float64(c)/100, 'f', -1, 64) }

// A calculation is one way to reach an amount: the terms added, the second taken from the first, or the two multiplied.
type calculation struct {
	terms    []cents
	operator string
}

// derive returns the figures that are still missing once prices have been calculated, and how the others were. A result
// may go into a further calculation, wherever it stands in the answer.
func derive(missing, inAnswer []facts.Entity, known *sourceFacts) (left []facts.Entity, workings []string) {
	var derived []cents
	for before := -1; len(missing) != before; {
		before = len(missing)
		missing = slices.DeleteFunc(missing, func(e facts.Entity) bool {
			if e.Kind != facts.Price {
				return false
			}
			amount := toCents(e.Values[0])
			if slices.Contains(derived, amount) {
				return true
			}
			counts := countsIn(inAnswer)
			for _, from := range operandsFor(e, inAnswer, known, derived) {
				if w, ok := findCalculation(amount, from, counts); ok {
					derived, workings = append(derived, amount), append(workings, text.Quote(e.Text)+" is "+w.String())
					return true
				}
			}
			return false
		})
	}
	return missing, workings
}

// operandsFor returns sets of grounded amounts that a price may follow from: those just before it in the answer, the two
// just after it, all of the answer's, and all of the sources'.
func operandsFor(price facts.Entity, inAnswer []facts.Entity, known *sourceFacts, derived []cents) (sets [][]cents) {
	amounts := func(entities []facts.Entity, wanted func(facts.Entity) bool) (found []cents) {
		for _, e := range entities {
			isMoney := e.Kind == facts.Price && facts.Common(e.Currencies, price.Currencies) != nil || e.Kind == facts.Number
			if !isMoney || !wanted(e) {
				continue
			}
			amount := toCents(e.Values[0])
			if amount > 0 && (known.hasPrice(e.Values[0], price.Currencies) || slices.Contains(derived, amount)) {
				found = append(found, amount)
			}
		}
		return found
	}
	before := amounts(inAnswer, func(e facts.Entity) bool { return e.Kind == facts.Price && e.Start < price.Start })
	after := amounts(inAnswer, func(e facts.Entity) bool { return e.Kind == facts.Price && e.Start > price.Start })
	inSources := amounts(known.all, func(facts.Entity) bool { return true })
	distinct := func(all ...[]cents) []cents {
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(all...))))
	}
	return [][]cents{
		before[max(0, len(before)-neighbours):],
		after[:min(2, len(after))],
		distinct(before, after),
		distinct(inSources, derived),
	}
}

func countsIn(entities []facts.Entity) []cents {
	counts := []cents{2, 3}
	for _, e := range entities {
		if e.Kind != facts.Number {
			continue
		}
		if n, _ := strconv.Atoi(e.Values[0]); n > 3 && n <= maxMultiplier && !slices.Contains(counts, cents(n)) {
			counts = append(counts, cents(n))
		}
	}
	return counts
}

func findCalculation(amount cents, from, counts []cents) (calculation, bool) {
	if len(from) > maxOperands {
		return calculation{}, false
	}
	reached := map[cents]calculation{}
	reach := func(result cents, operator string, terms ...cents) {
		if _, isReached := reached[result]; !isReached && result > amount/2 && result <= amount*3/2 {
			reached[result] = calculation{terms, operator}
		}
	}
	var total cents
	for i, a := range from {
		total += a
		for _, b := range from[:i] {
			reach(a+b, "+", max(a, b), min(a, b))
			reach(max(a, b)-min(a, b), "−", max(a, b), min(a, b))
		}
		for _, count := range counts {
			reach(a*count, "×", count*100, a)
		}
	}
	reach(total, "+", from...)
	w, ok := reached[amount]
	return w, ok && (len(from) <= fewOperands || float64(len(reached)) <= maxReachableShare*float64(amount/stepOf(amount)))
}

// stepOf returns the distance from an amount to the next that is written as exactly.
func stepOf(amount cents) cents {
	if amount%100 == 0 {
		return 100
	}
	return 10
}

func (w calculation) String() string {
	shown := w.terms[0].String()
	for _, term := range w.terms[1:] {
		shown += fmt.Sprintf(" %s %s", w.operator, term)
	}
	return shown
}
