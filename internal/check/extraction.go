package check

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/facts"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// FieldsCheck names the check of a case's expected.fields.
const FieldsCheck = "fields"

// Tolerances say, by a field's name, how far from the right value it may be: an amount, a share such as 1%, or
// the days of a date. In a name, # stands for every item of a list.
type Tolerances map[string]string

func (t Tolerances) validate() error {
	for _, name := range slices.Sorted(maps.Keys(t)) {
		if _, err := maxDistance(t[name], new(big.Rat)); err != nil {
			return fmt.Errorf("field_tolerance: %s: %w", name, err)
		}
	}
	return nil
}

func (t Tolerances) expectation() expectation {
	grade := func(_ context.Context, c *eval.Case, a *eval.Answer) (eval.Grade, error) {
		if c.Expected == nil || !isSet(c.Expected.Fields) {
			return errorGrade("The case expects nothing that %s can check.", FieldsCheck), nil
		}
		return t.grade(c, a.Text), nil
	}
	return expectation{
		name: FieldsCheck, scope: wholeAnswer,
		applies: func(e *eval.Expected) bool { return isSet(e.Fields) },
		rule:    rule{"Is JSON with the expected value in each field.", settingsOf(t), grade},
	}
}

// A wantedField is one value that an answer must have.
type wantedField struct {
	// path leads to it. name is the path with # for each position, under which its accuracy is counted.
	path, name string
	value      gjson.Result
	within     string
}

// wantedFields lists the single values of expected.fields. A list also wants its length.
func wantedFields(at wantedField) (all []wantedField) {
	v := at.value
	inner := func(key, name string, value gjson.Result) {
		all = append(all, wantedFields(wantedField{
			path: strings.TrimPrefix(at.path+"."+key, "."), name: strings.TrimPrefix(at.name+"."+name, "."), value: value,
		})...)
	}
	switch {
	case at.path != "" && v.Get("within").Exists() && v.Get("value").Exists() && len(v.Map()) == 2:
		at.value, at.within = v.Get("value"), shape.Text(v.Get("within"))
		return []wantedField{at}
	case v.IsArray():
		all = append(all, at)
		for i, item := range v.Array() {
			inner(fmt.Sprint(i), "#", item)
		}
	case v.IsObject() && len(v.Map()) > 0:
		for key, value := range v.ForEach {
			inner(gjson.Escape(key.Str), key.Str, value)
		}
	default:
		return []wantedField{at}
	}
	return all
}

// checkFields refuses expected.fields that could not be graded.
func checkFields(fields json.RawMessage) error {
	object := gjson.ParseBytes(fields)
	if !object.IsObject() || len(object.Map()) == 0 {
		return errors.New(`expected.fields is no object with values; write such as {"total": 12.5, "due": "2026-03-01"}`)
	}
	for _, f := range wantedFields(wantedField{value: object}) {
		if f.within == "" {
			continue
		}
		if _, isDate := dayOf(f.value.Str); !isDate && f.value.Type != gjson.Number {
			return fmt.Errorf("expected.fields: %s has within, which is for a number or a date such as 2026-03-01", f.name)
		}
		if _, err := maxDistance(f.within, new(big.Rat)); err != nil {
			return fmt.Errorf("expected.fields: %s: %w", f.name, err)
		}
	}
	return nil
}

func (t Tolerances) grade(c *eval.Case, answer string) eval.Grade {
	whole := gradeJSON(answer)
	if err := shape.Validate(answer); err != nil && whole.Outcome == eval.Pass {
		whole = fail("Is JSON that cannot be relied on: %v.", err)
	}
	values := map[string]float64{}
	var faults []string
	for _, f := range wantedFields(wantedField{value: gjson.ParseBytes(c.Expected.Fields)}) {
		key := eval.FieldValue + f.name
		if _, isCounted := values[key]; !isCounted {
			values[key] = 1
		}
		f.within = cmp.Or(f.within, t[f.name])
		if whole.Outcome != eval.Pass {
			values[key] = 0
		} else if wrong := f.mismatch(gjson.Get(answer, f.path), facts.In(c.Locale)); wrong != "" {
			values[key], faults = 0, append(faults, wrong)
		}
	}
	if whole.Outcome == eval.Pass {
		whole = failIfAny(faults)
	}
	whole.Values = values
	return whole
}

// mismatch says how a value differs from the right one, or returns "".
func (f wantedField) mismatch(got gjson.Result, reader *facts.Reader) string {
	want, isRight := f.value, false
	wantedDay, isDate := dayOf(want.Str)
	var readings []*big.Rat
	switch {
	case want.IsArray():
		if got.IsArray() && len(got.Array()) == len(want.Array()) {
			return ""
		}
		return fmt.Sprintf("Wanted %s to list %s; found %s.", f.path, text.Count(len(want.Array()), "item"), found(got))
	case want.Type == gjson.Null:
		isRight = text.Blank(shape.Text(got))
	case want.Type == gjson.Number:
		readings = readingsOf(got, reader, numberIn, facts.Number, facts.Price)
		isRight = f.allWithin(numberIn(want.Raw), readings)
	case isDate:
		readings = readingsOf(got, reader, func(s string) *big.Rat { day, _ := dayOf(s); return day }, facts.Date)
		isRight = f.allWithin(wantedDay, readings)
	case want.Type == gjson.String:
		isRight = got.Type != gjson.JSON && got.Exists() && isSameText(shape.Text(got), want.Str)
	default:
		isRight = got.Type == want.Type && got.IsObject() == want.IsObject()
	}
	if isRight {
		return ""
	}
	wanted, doubt := text.Clip(want.Raw, 80), ""
	if f.within != "" {
		wanted += ", within " + f.within
	}
	if len(readings) > 1 {
		doubt = ", which can be read in two ways unless the case has a locale"
	}
	return fmt.Sprintf("Wanted %s to be %s; found %s%s.", f.path, wanted, found(got), doubt)
}

func isSameText(a, b string) bool {
	return text.Fold(strings.TrimSpace(a)) == text.Fold(strings.TrimSpace(b))
}

func found(got gjson.Result) string { return cmp.Or(text.Clip(got.Raw, 80), "nothing") }

// readingsOf returns each way to read a value that is one number or one date, as people write them.
func readingsOf(got gjson.Result, r *facts.Reader, parse func(string) *big.Rat, kinds ...facts.Kind) (all []*big.Rat) {
	written := strings.TrimSpace(shape.Text(got))
	entities := slices.Collect(r.Find(written))
	isWhole := len(entities) == 1 && entities[0].Text == written && slices.Contains(kinds, entities[0].Kind)
	if plain := parse(written); plain != nil && (got.Type == gjson.Number || !isWhole || written[0] == '-') {
		return []*big.Rat{plain}
	}
	if isWhole {
		for _, value := range entities[0].Values {
			all = append(all, parse(value))
		}
	}
	return all
}

// allWithin compares exact decimals. A value with two readings is right only if both are.
func (f wantedField) allWithin(want *big.Rat, readings []*big.Rat) bool {
	if want == nil {
		return false
	}
	base := want
	if f.value.Type != gjson.Number { // a date has no share
		base = new(big.Rat)
	}
	most, _ := maxDistance(cmp.Or(f.within, "0"), base) // it was checked when the case was read
	return len(readings) > 0 && !slices.ContainsFunc(readings, func(got *big.Rat) bool {
		return got == nil || new(big.Rat).Abs(new(big.Rat).Sub(got, want)).Cmp(most) > 0
	})
}

// maxDistance returns the distance from want that a tolerance allows.
func maxDistance(within string, want *big.Rat) (*big.Rat, error) {
	amount, isShare := strings.CutSuffix(strings.TrimSpace(within), "%")
	most := numberIn(strings.TrimRight(amount, " days"))
	if most == nil || most.Sign() < 0 {
		return nil, fmt.Errorf(
			"the tolerance is %q; write an amount such as 0.01, a share such as 1%%, or days such as 2d",
			within,
		)
	}
	if isShare {
		most.Abs(most.Mul(most, want)).Quo(most, big.NewRat(100, 1))
	}
	return most, nil
}

// dayOf numbers the day of a date such as 2026-03-01.
func dayOf(date string) (*big.Rat, bool) {
	day, err := time.Parse(time.DateOnly, date)
	if err != nil {
		return nil, false
	}
	return big.NewRat(day.Unix(), 24*60*60), true
}
