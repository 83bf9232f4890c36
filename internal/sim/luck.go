package sim

import (
	"math"
	"math/rand/v2"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// A lottery is one thing that the world draws by lot. Each has its own stream of
// numbers, so that switching one on does not change the others.
type lottery uint64

const (
	lossLottery lottery = iota
	failureLottery
	progressLottery
	queueLottery
)

// dice returns the random numbers for the n-th draw of a row or a site. They are the same under every policy.
func (s *Scenario) dice(l lottery, owner, n int) *rand.Rand {
	return rand.New(rand.NewPCG(s.Seed^uint64(l)<<56, uint64(owner)<<32|uint64(n)))
}

// An ending is how an attempt ends if it is left alone, and after what share of the work that it has left.
type ending struct {
	outcome model.Outcome
	share   float64
}

// drawEnding draws whether a row's attempt at a site is done, is lost or fails.
func (s *Scenario) drawEnding(row, try, site int) ending {
	if s.LossChances != nil {
		if luck := s.dice(lossLottery, row, try).Float64(); luck < s.LossChances[site] {
			return ending{model.Lost, luck / s.LossChances[site]}
		}
	}
	if s.FailChance > 0 {
		if luck := s.dice(failureLottery, row, try).Float64(); luck < s.FailChance {
			return ending{model.Failed, luck / s.FailChance}
		}
	}
	return ending{model.Done, 1}
}

// drawQueueWait draws how long the n-th worker that a site is asked for takes to start.
func (s *Scenario) drawQueueWait(at *site, n int) model.Duration {
	switch {
	case at.Batch == nil:
		return 0
	case s.QueueSpread <= 1:
		return at.Batch.QueueWait
	default:
		return at.Batch.QueueWait.Times(math.Pow(float64(s.QueueSpread), s.dice(queueLottery, at.index, n).NormFloat64()))
	}
}

// progressSpread is the standard deviation of the logarithm of a task's drawProgressPower.
const progressSpread = 0.2

// drawProgressPower draws the power to which a row raises the share of its work that is done, to
// report it. Few programs advance evenly, and an exact share would give the true run time away.
func (s *Scenario) drawProgressPower(row int) float64 {
	return math.Exp(progressSpread * s.dice(progressLottery, row, 0).NormFloat64())
}
