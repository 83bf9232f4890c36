package runner

import (
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// signsOfLife is what changes while a task gets on.
type signsOfLife struct {
	cpu      model.Duration
	output   int64 // bytes
	progress float64
}

// quietMeter measures for how long an attempt has shown no sign of life while it was free to run.
type quietMeter struct {
	signs   signsOfLife
	sampled bool
	since   time.Duration // the attempt's age when a sample last found them changed
	length  model.Duration
}

// sampleQuiet compares an attempt's signs of life with those of its last sample.
// One that is ending waits for the runner, and so is not quiet.
func (a *attempt) sampleQuiet(now time.Time) {
	signs := signsOfLife{cpu: a.use.CPU, progress: a.progress}
	for _, c := range a.output {
		signs.output += c.received.Load()
	}
	if signs != a.quiet.signs || !a.quiet.sampled || a.outcome != "" {
		a.quiet.signs = signs
		a.quiet.since = a.age(now)
	}
	a.quiet.sampled = true
	a.quiet.length = model.Duration((a.age(now) - a.quiet.since).Milliseconds())
}
