package sim

import (
	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Result is what came of one policy in one scenario.
type Result struct {
	Scenario *Scenario
	Policy   string
	Fates    []Fate             // by row of the workload
	Attempts []Attempt          // in order of start
	Pauses   []Pause            // in order of end
	Usage    [][]Level          // by site: the CPUs in use, in order of time
	Skipped  []workload.Skipped // the workload's, and rows that no site can run
	Refusals map[model.Cause]int
}

// Fate is what became of one row. The verdict is that of its job.
type Fate struct {
	Start    model.Time // of its first attempt; Never if it had none
	Finish   model.Time // Never unless it was done
	Over     model.Time // when it was done, or given up
	SafeBy   model.Time // Never if the policy stated none
	Chance   float64    // NaN if the policy stated none
	Outcome  Outcome
	Promised bool
}

// Outcome is how a row ended.
type Outcome uint8

// The outcomes.
const (
	Skipped Outcome = iota // it or a job before it cannot run, so it was never submitted
	OnTime
	Late
	Rejected
	Dropped
	Failed
)

func (o Outcome) String() string {
	return [...]string{"skipped", "on_time", "late", "rejected", "dropped", "failed"}[o]
}

// Attempt is one run of a row on a site, as it really went.
type Attempt struct {
	Row, Site   int32 // indexes into the workload's rows and the scenario's sites
	CPUs        int32
	Checkpoints int32 // completed
	Start, End  model.Time
	From, To    model.Duration // of the row's run time: held at its start, and kept at its end
	Reached     model.Duration // how far it had got at its end
	Outcome     model.Outcome  // done, failed, lost, moved or stopped
}

// Pause is a time in which an attempt was stopped in place.
type Pause struct {
	Attempt    int // an index into the attempts
	Start, End model.Time
}

// Level is a count that holds from a time until the next Level.
type Level struct {
	At    model.Time
	Count int
}
