package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Charts place everything by percentages, so they fill any width and their text keeps its size.

// A Stack is a bar that is divided by outcome.
type Stack struct {
	Name, Detail string
	Parts        []StackPart
}

// A StackPart is a stretch of a [Stack], from 0 to 1.
type StackPart struct {
	Status   string
	Count    int
	From, To float64
}

// NewStack divides a bar among the outcomes.
func NewStack(name string, pass, fail, unknown, faults, notRun int) Stack {
	total := pass + fail + unknown + faults + notRun
	s, before := Stack{Name: name, Detail: fmt.Sprintf("%d/%d", pass, total)}, 0
	for _, p := range []StackPart{{Status: "pass", Count: pass}, {Status: "unknown", Count: unknown}, {Status: "error", Count: faults},
		{Status: "not_run", Count: notRun}, {Status: "fail", Count: fail}} {
		if p.Count > 0 {
			p.From, p.To = float64(before)/float64(total), float64(before+p.Count)/float64(total)
			s.Parts, before = append(s.Parts, p), before+p.Count
		}
	}
	return s
}

// legend lists the outcomes that any of the bars has.
func legend(stacks []Stack) (outcomes []string) {
	for _, s := range stacks {
		for _, p := range s.Parts {
			if !slices.Contains(outcomes, p.Status) {
				outcomes = append(outcomes, p.Status)
			}
		}
	}
	return outcomes
}

// A Tick is a label at a place, from 0 to 1, along an axis.
type Tick struct {
	At   float64
	Text string
}

// A Histogram shows how values are spread.
type Histogram struct {
	Title   string
	Columns []Column
	Ticks   []Tick
}

// A Column is one bar of a [Histogram]. Top is measured from above.
type Column struct {
	From, To, Top float64
	Title         string
}

// NewHistogram counts values that are not negative. The last column takes all beyond the 99th
// percentile, so that one slow call does not squeeze the rest. It returns nil if none is above 0.
func NewHistogram(title string, values []float64, format func(float64) string) *Histogram {
	const columns = 24
	sorted := slices.Sorted(slices.Values(values))
	if len(sorted) == 0 || sorted[len(sorted)*99/100] <= 0 {
		return nil
	}
	end, counts := sorted[len(sorted)*99/100], make([]int, columns)
	for _, v := range sorted {
		counts[int(min(v/end*columns, columns-1))]++
	}
	h := &Histogram{Title: title, Ticks: []Tick{{0, "0"}, {0.5, format(end / 2)}, {1, format(end)}}}
	for i, n := range counts {
		if from := float64(i) / columns; n > 0 {
			height := max(0.015, float64(n)/float64(slices.Max(counts)))
			h.Columns = append(
				h.Columns,
				Column{from + 0.003, from + 1.0/columns - 0.003, 1 - height, fmt.Sprintf("%d from %s", n, format(end*from))},
			)
		}
	}
	return h
}

// A Series is a line of rates, with a point for each step of its chart.
type Series struct {
	Name   string
	Points []Point
}

// A Point is a rate. Without one, the line has a gap.
type Point struct {
	Rate     *float64
	Interval *[2]float64
	// Break, unless empty, says why no line may join this point to the one before.
	Break       string
	Title, Link string
}

// LineChart is a chart of rates.
type LineChart struct {
	Title string
	// Top and Middle label the scale, which starts at 0.
	Top, Middle string
	Ticks       []Tick
	Breaks      []Tick
	Drawn       []ChartLine
}

// A ChartLine is a [Series] as it is drawn. Path and Band are in a box of 100 by 100.
type ChartLine struct {
	Name, Path, Band string
	Colour           int
	Dots             []Dot
}

// A Dot is a [Point] as it is drawn. Y is measured from above.
type Dot struct {
	X, Y        float64
	Title, Link string
}

// NewLineChart draws series over the named steps, such as runs.
func NewLineChart(title string, steps []string, series ...Series) *LineChart {
	return draw(title, 1, steps, series)
}

// NewLowLineChart is [NewLineChart] for rates that are mostly small, on the least round scale that holds
// them. An interval may be cut off at the top.
func NewLowLineChart(title string, steps []string, series ...Series) *LineChart {
	top := 0.1
	for _, s := range series {
		for _, p := range s.Points {
			for _, higher := range []float64{0.2, 0.5, 1} {
				if p.Rate != nil && *p.Rate > 0.7*top {
					top = max(top, higher)
				}
			}
		}
	}
	return draw(title, top, steps, series)
}

// Colours is how many lines a chart can tell apart.
const Colours = 6

func draw(title string, top float64, steps []string, series []Series) *LineChart {
	const mostTicks = 6
	chart := &LineChart{Title: title, Top: fmt.Sprintf("%.0f%%", top*100), Middle: fmt.Sprintf("%.0f%%", top*50)}
	y := func(rate float64) float64 { return 1 - min(rate/top, 1) }
	place := func(x, rate float64) string { return fmt.Sprintf("%.2f %.2f", x*100, y(rate)*100) }
	x := func(i float64) float64 { return (i + 0.5) / float64(len(steps)) }
	for i := 0; i < len(steps); i += int(math.Ceil(float64(len(steps)) / mostTicks)) {
		chart.Ticks = append(chart.Ticks, Tick{x(float64(i)), steps[i]})
	}
	for n, s := range series {
		line := ChartLine{Name: s.Name, Colour: n % Colours}
		var path, band strings.Builder
		for i, p := range s.Points {
			at := x(float64(i))
			if mark := (Tick{x(float64(i) - 0.5), p.Break}); p.Break != "" && i > 0 && !slices.Contains(chart.Breaks, mark) {
				chart.Breaks = append(chart.Breaks, mark)
			}
			if p.Rate == nil {
				continue
			}
			line.Dots = append(line.Dots, Dot{at, y(*p.Rate), p.Title, p.Link})
			move := "M"
			if i > 0 && p.Break == "" && s.Points[i-1].Rate != nil {
				move = "L"
				if p.Interval != nil && s.Points[i-1].Interval != nil {
					from, a, b := x(float64(i-1)), s.Points[i-1].Interval, p.Interval
					fmt.Fprintf(&band, "M%sL%sL%sL%sZ", place(from, a[0]), place(from, a[1]), place(at, b[1]), place(at, b[0]))
				}
			}
			path.WriteString(move + place(at, *p.Rate))
		}
		line.Path, line.Band = path.String(), band.String()
		chart.Drawn = append(chart.Drawn, line)
	}
	return chart
}
