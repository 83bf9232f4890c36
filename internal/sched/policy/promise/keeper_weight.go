package promise

import "github.com/duly-scheduler/duly/internal/sched/model"

// A weight is what a waiting job means to those behind it. A verdict, or a list
// of outlooks, walks the whole queue many times at one instant, and in a long
// queue fetching each job from memory would be most of that work.
type weight struct {
	weighing      int // that it is from
	tier          tier
	opens, closes model.Time
	demand        float64
}

// scales count the weighings. A new one begins whenever any job's weight may
// have changed; a change to one entry alone clears that entry's weight.
type scales struct {
	weighing       int
	now            model.Time
	power, fastest float64
}

// tare begins a new weighing if the time or the pool is not that of the last.
func (k *keeper) tare() {
	if s := (scales{k.scales.weighing, k.Now, k.power, k.fastest}); s != k.scales {
		k.scales = s
		k.scales.weighing++
	}
}

// weigh returns a waiting job's weight, as of the last review.
func (k *keeper) weigh(e *entry) *weight {
	if e.weight.weighing != k.scales.weighing {
		k.reweigh(e)
	}
	return &e.weight
}

func (k *keeper) reweigh(e *entry) {
	e.weight = weight{k.scales.weighing, k.tier(e), e.NotBefore, e.Deadline, e.demand()}
}
