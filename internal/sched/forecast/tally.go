package forecast

import (
	"math"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// A tally sums up the lengths of one job's finished tasks.
type tally struct {
	Count      int     `json:"count"`
	Sum        float64 `json:"sum"`
	Squares    float64 `json:"squares"`
	LogSum     float64 `json:"log_sum"`
	LogSquares float64 `json:"log_squares"`
}

func (t *tally) add(work model.Duration) {
	x, log := float64(max(work, 1)), logOf(work)
	*t = tally{t.Count + 1, t.Sum + x, t.Squares + x*x, t.LogSum + log, t.LogSquares + log*log}
}

func (t *tally) mean() float64 { return t.Sum / float64(t.Count) }

// shape fits a log-normal distribution. Where the lengths are plainly of
// another shape, such as mostly trivial with a few long ones, a fit to their
// logarithms gets the average wrong; then it matches mean and variance instead.
func (t *tally) shape() (center, variance float64) {
	// The fit's mean may be off by this logarithm. A lower limit falls back sooner on the noisier variance.
	const tolerance = 0.2
	n, logMean := float64(t.Count), math.Log(t.mean())
	center = t.LogSum / n
	variance = max(0, t.LogSquares/n-center*center)
	if math.Abs(center+variance/2-logMean) > tolerance {
		variance = max(0, math.Log(t.Squares/n)-2*logMean)
		center = logMean - variance/2
	}
	return center, variance
}
