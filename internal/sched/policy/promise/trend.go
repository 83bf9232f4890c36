package promise

import (
	"cmp"
	"math"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// A trend holds moving averages over recent jobs. They give the policy its sense of scale,
// so that the same rules serve tasks of seconds and tasks of days.
type trend struct {
	jobs        float64    // The averages are over this many.
	meanWork    float64    // This is the work of a task, in milliseconds.
	meanDemand  model.Load // This is a task's work times its needs.
	uncertainty float64    // This is the logarithm of a task's cautious work over its optimistic work.
	missRate    float64    // This is the share of recent predictions whose job was not on time.
}

// A longer memory gives steadier averages, and follows a change in the workload more slowly.
const (
	jobsRemembered     = 500
	outcomesRemembered = 50
)

func (t *trend) addJob(j *jobState) {
	t.jobs = min(t.jobs+1, jobsRemembered)
	work := float64(j.nextTask.Mean)
	t.meanWork += (work - t.meanWork) / t.jobs
	t.meanDemand = t.meanDemand.Times(1 - 1/t.jobs)
	t.meanDemand.Add(j.Needs, work/t.jobs)
	if j.forecast.Basis.Known() {
		t.uncertainty += (math.Log(float64(j.cautious)/float64(j.optimistic)) - t.uncertainty) / t.jobs
	}
}

func (t *trend) addOutcome(onTime bool) {
	t.missRate += (oneIf(!onTime) - t.missRate) / outcomesRemembered
}

// typicalLength returns the work of an average task, or an hour before any was seen.
func (t *trend) typicalLength() model.Duration {
	return model.Millis(cmp.Or(t.meanWork, float64(model.Hour)))
}

// typicalDemand returns the demand of an average task, or that of an hour with the given needs before any was seen.
func (t *trend) typicalDemand(needs model.Resources) model.Load {
	if t.meanWork == 0 {
		return needs.Load().Times(float64(model.Hour))
	}
	return t.meanDemand
}

// restartDelay returns how long it takes from a fault until the task runs again.
func (t *trend) restartDelay() model.Duration {
	// Larger values make faults look dearer, and so promise less on sites that fail.
	const (
		toNotice       = 30 * model.Second
		endsPerTypical = 10 // Room is taken to come free this often in a typical task's length.
	)
	return toNotice + t.typicalLength().Over(endsPerTypical)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
