package chart

import (
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/duly-scheduler/duly/internal/ui/text"
)

// Axis is a range of values. With no Max it reaches from Min, or from the least
// value if that is lower, to the first tick above all values.
type Axis struct {
	Label    string
	Unit     Unit // Number if left out
	Min, Max float64
}

// Unit says where ticks go and how values are written.
type Unit struct {
	Step  func(least float64) float64 // returns a round distance between ticks
	Write func(value float64) string
}

// The usual units.
var (
	Number  = Unit{roundStep, writeNumber}
	Count   = Unit{func(least float64) float64 { return roundStep(max(least, 1)) }, writeNumber}
	Percent = Unit{roundStep, func(share float64) string { return writeNumber(100*share) + "%" }} // of shares from 0 to 1
	Seconds = Unit{timeStep, text.Seconds}
)

// writeNumber keeps three digits, or all those before the point.
func writeNumber(value float64) string {
	if math.Abs(value) >= 100 {
		return humanize.Commaf(math.Round(value))
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return humanize.Commaf(rounded)
}

func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	steps := []float64{power, 2 * power, 5 * power, 10 * power}
	i, _ := slices.BinarySearch(steps[:3], least)
	return steps[i]
}

func timeStep(least float64) float64 {
	const minute, hour, day = 60, 3600, 86400
	steps := []float64{15, 30, minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute, hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour, day}
	switch i, _ := slices.BinarySearch(steps, least); {
	case least <= 10:
		return roundStep(least)
	case i < len(steps):
		return steps[i]
	default:
		return day * roundStep(least/day)
	}
}

// scale lays an axis along a stretch of pixels.
type scale struct {
	Axis
	step     float64
	from, to float64 // the pixels of Min and Max
}

// fit settles an axis's range and ticks, given all its values.
func (a Axis) fit(values []float64, ticks float64) scale {
	if a.Unit.Step == nil {
		a.Unit = Number
	}
	open := a.Max <= a.Min
	if open {
		a.Max = a.Min
		for _, value := range values {
			if finite(value) {
				a.Min, a.Max = min(a.Min, value), max(a.Max, value)
			}
		}
		if a.Max == a.Min {
			a.Max++
		}
	}
	step := a.Unit.Step((a.Max - a.Min) / max(ticks, 1))
	if open {
		a.Min, a.Max = min(a.Min, step*math.Floor(a.Min/step)), max(a.Max, step*math.Ceil(a.Max/step))
	}
	return scale{Axis: a, step: step}
}

func finite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

// at returns a value's pixel. What lies beyond the axis is put at its end.
func (s scale) at(value float64) float64 {
	return s.from + (s.to-s.from)*min(max((value-s.Min)/(s.Max-s.Min), 0), 1)
}

// ticks yields each tick's pixel and label.
func (s scale) ticks(yield func(float64, string) bool) {
	const rounding = 1e-9
	first := math.Ceil(s.Min/s.step - rounding)
	for i := range int(math.Floor(s.Max/s.step+rounding)-first) + 1 {
		if value := (first + float64(i)) * s.step; !yield(s.at(value), s.Unit.Write(value)) {
			return
		}
	}
}

// across fits an axis between left and the canvas's right margin, with room for its labels.
func (c *canvas) across(axis Axis, values []float64, left float64) scale {
	for room := 50.0; ; room *= 1.5 {
		x, crowded := axis.fit(values, (c.width-margin-left)/room), false
		x.from, x.to = left, c.width-margin
		for _, label := range x.ticks {
			crowded = crowded || textWidth(label)+gap > room
		}
		if !crowded {
			return x
		}
	}
}

// foot ends the canvas with a horizontal axis.
func (c *canvas) foot(x scale) {
	c.line("rule", x.from, c.height, x.to, c.height)
	for at, label := range x.ticks {
		c.line("rule", at, c.height, at, c.height+gap/2)
		c.text("tick middle", at, c.height+14, label)
	}
	c.height += lineHeight + gap/2
	if x.Label != "" {
		c.text("tick middle", (x.from+x.to)/2, c.height+gap, x.Label)
		c.height += lineHeight
	}
}
