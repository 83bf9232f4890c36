package web

import (
	"cmp"
	"html/template"
	"time"

	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/chart"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

// chances charts a job's chance from its verdict until now, or until its end. Each reading holds until the next.
func chances(job row, readings []api.ChanceSample, width float64) template.HTML {
	clock, end := chart.ClockOf(job.Now), cmp.Or(job.Finished.Time, job.Now)
	var points []chart.Point
	add := func(at time.Time, chance *float64) {
		if n := len(points); n > 0 {
			points = append(points, chart.Point{X: clock.At(at), Y: points[n-1].Y})
		}
		if chance != nil {
			points = append(points, chart.Point{X: clock.At(at), Y: *chance})
		}
	}
	add(job.Submitted.Time, job.Verdict.Chance)
	for _, reading := range readings {
		add(instant(reading.At), &reading.Chance)
	}
	add(end, job.Outlook.Chance)
	if len(points) == 0 {
		return ""
	}

	// A far deadline would squeeze what has happened into a corner.
	const farthest, shortest = 8, 10 * time.Second
	age := max(end.Sub(job.Submitted.Time), shortest)
	until := job.Submitted.Add(age)
	var marks []chart.Mark
	if job.Deadline.Known() && job.Deadline.Sub(job.Submitted.Time)/farthest < age {
		marks = append(marks, chart.Mark{Key: chart.Key{Name: "deadline", Tone: chart.Bad}, At: clock.At(job.Deadline.Time)})
		if job.Deadline.After(until) {
			until = job.Deadline.Time
		}
	}
	x := clock.Axis(job.Submitted.Time, until)
	return chart.Lines{
		Title: "Chance of being on time", Width: width, Height: 130, X: x, Y: chart.Axis{Unit: chart.Percent, Max: 1}, Marks: marks,
		Series: []chart.Series{
			{Key: chart.Key{Name: "its chance", Tone: chart.Nth(0)}, Points: points},
			{Key: chart.Key{Name: "a promise needs " + text.Confidence(job.Confidence), Tone: chart.Muted}, Points: []chart.Point{{X: x.Min, Y: job.Confidence}, {X: x.Max, Y: job.Confidence}}},
		},
	}.Draw().HTML()
}
