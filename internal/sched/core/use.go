package core

import "github.com/duly-scheduler/duly/internal/sched/model"

func (in Sampled) apply(c *Core) {
	a := c.attempts[in.Attempt]
	if a == nil {
		return
	}
	a.Use = &in.Use
	c.learnMemory(a, false)
	c.noteQuiet(a, in.Quiet)
	if hasGrown(a.StoredUse, in.Use) {
		a.StoredUse = in.Use
		c.emitAttempt(model.AttemptChanged, a)
	}
}

// hasGrown reports whether a running attempt's use has grown by a tenth, and so is worth storing again.
// A smaller step would keep `duly show` more exact, and write to the store more often.
func hasGrown(before, now model.Use) bool {
	return now.CPU > before.CPU+before.CPU/10 || now.PeakMemory > before.PeakMemory+before.PeakMemory/10
}
