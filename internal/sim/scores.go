package sim

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"

	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/timeline"
)

// Scores sum up a result. Times are in seconds, and shares from 0 to 1. A score
// that has nothing to go by is nil.
type Scores struct {
	Policy  string `json:"policy"`
	Jobs    int    `json:"jobs"`    // rows that were submitted
	Skipped int    `json:"skipped"` // rows that could not be used

	MeanWait            float64 `json:"mean_wait"` // from the opening of a job's window to its first start
	MeanBoundedSlowdown float64 `json:"mean_bounded_slowdown"`
	MeanTurnaround      float64 `json:"mean_turnaround"` // of the jobs that finished
	P95Turnaround       float64 `json:"p95_turnaround"`
	Unfinished          int     `json:"unfinished"`
	Makespan            float64 `json:"makespan"`
	Utilization         float64 `json:"utilization"`   // busy over up time of the scarce resource, within the makespan
	Balance             float64 `json:"balance"`       // Jain's index over the sites' busy time
	Fragmentation       float64 `json:"fragmentation"` // how finely idle time is cut up
	Cost                float64 `json:"cost"`
	WastedWork          float64 `json:"wasted_work"` // CPU seconds at speed 1 that were done and not kept
	Accepted            float64 `json:"accepted"`    // the share of jobs not rejected

	Missed              float64  `json:"missed"`      // the share of jobs not on time
	MissedWork          float64  `json:"missed_work"` // the same, weighted by run time and CPUs
	Promised            float64  `json:"promised"`
	QoSUnfulfilled      float64  `json:"qos_unfulfilled"` // the share not both promised and on time
	Kept                *float64 `json:"kept"`            // the share of promises
	LeastPromisedChance *float64 `json:"least_promised_chance"`
	Forecast            *float64 `json:"forecast"` // the share of jobs that got a chance
	CalibrationError    *float64 `json:"calibration_error"`
	BrierSkill          *float64 `json:"brier_skill"`
}

// Bin gathers the jobs whose stated chance lay in one tenth of the range.
type Bin struct {
	Jobs   int
	Chance float64 // the mean of those stated
	OnTime float64 // the share that were
}

// Scores returns the result's scores.
func (r *Result) Scores() Scores {
	s := Scores{Policy: r.Policy}
	for _, skipped := range r.Skipped {
		s.Skipped += skipped.Rows
	}
	span, turnarounds := r.scoreTimes(&s)
	if s.Jobs > 0 {
		var sites sync.WaitGroup // This part is the slowest, and it sets scores that no other part touches.
		sites.Go(func() { r.scoreSites(&s, span) })
		s.scoreTurnarounds(turnarounds)
		r.scorePromises(&s)
		sites.Wait()
	}
	return s
}

// jobs yields the rows that were submitted, with their fates.
func (r *Result) jobs(yield func(*workload.Row, *Fate) bool) {
	for i := range r.Fates {
		if r.Fates[i].Outcome != Skipped && !yield(&r.Scenario.Workload.Rows[i], &r.Fates[i]) {
			return
		}
	}
}

// share returns part/whole, or 0 if there is no whole.
func share[N int | float64](part, whole N) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

// scoreTimes returns the span from the first submission to the last finish, and the turnarounds.
func (r *Result) scoreTimes(s *Scores) (timeline.Span, []float64) {
	const shortJob = 10 * model.Second // below which slowdown says little
	span := timeline.Span{Start: model.Never}
	turnarounds := make([]float64, 0, len(r.Fates))
	var started int
	var waits, slowdowns float64
	for row, fate := range r.jobs {
		s.Jobs++
		span.Start = min(span.Start, row.Submit)
		if fate.Start != model.Never {
			started++
			waits += fate.Start.Sub(row.NotBefore).Seconds()
		}
		if fate.Finish != model.Never {
			span.End = max(span.End, fate.Finish)
			turnarounds = append(turnarounds, fate.Finish.Sub(row.Submit).Seconds())
			slowdowns += max(1, float64(fate.Finish.Sub(row.NotBefore))/float64(max(row.Runtime, shortJob)))
		}
	}
	span.End = max(span.Start, span.End)
	s.MeanWait, s.Unfinished, s.Makespan = share(waits, float64(started)), s.Jobs-len(turnarounds), span.Length().Seconds()
	s.MeanBoundedSlowdown = share(slowdowns, float64(len(turnarounds)))
	return span, turnarounds
}

func (s *Scores) scoreTurnarounds(turnarounds []float64) {
	if len(turnarounds) > 0 {
		slices.Sort(turnarounds)
		s.MeanTurnaround, s.P95Turnaround = stat.Mean(turnarounds, nil), stat.Quantile(0.95, stat.Empirical, turnarounds, nil)
	}
}

func (r *Result) scorePromises(s *Scores) {
	var onTime, promised, kept, rejected int
	var work, workOnTime float64
	least := 1.0
	for row, fate := range r.jobs {
		size := row.Runtime.Seconds() * float64(row.CPUs)
		work += size
		switch fate.Outcome {
		case OnTime:
			onTime, workOnTime = onTime+1, workOnTime+size
		case Rejected:
			rejected++
		default:
		}
		if fate.Promised {
			promised++
			least = min(least, fate.Chance)
			if fate.Outcome == OnTime {
				kept++
			}
		}
	}
	s.Accepted, s.Missed, s.MissedWork = share(s.Jobs-rejected, s.Jobs), share(s.Jobs-onTime, s.Jobs), share(work-workOnTime, work)
	s.Promised, s.QoSUnfulfilled = share(promised, s.Jobs), share(s.Jobs-kept, s.Jobs)
	if math.IsNaN(least) {
		least = 0 // a promise with no chance stated vouches for nothing
	}
	if promised > 0 {
		s.Kept, s.LeastPromisedChance = new(share(kept, promised)), &least
	}
	r.scoreChances(s, share(onTime, s.Jobs))
}

// forecasts yields each stated chance, with 1 if the job was on time and else 0.
// Rejections are left out, since they fulfil their own forecast.
func (r *Result) forecasts(yield func(chance, hit float64) bool) {
	for _, fate := range r.jobs {
		hit := 0.0
		if fate.Outcome == OnTime {
			hit = 1
		}
		if !math.IsNaN(fate.Chance) && fate.Outcome != Rejected && !yield(fate.Chance, hit) {
			return
		}
	}
}

// scoreChances compares the stated chances with always saying base, the share on time.
func (r *Result) scoreChances(s *Scores, base float64) {
	var stated int
	var gain, gaps float64
	for chance, hit := range r.forecasts {
		stated++
		gain += (base-hit)*(base-hit) - (chance-hit)*(chance-hit)
	}
	if stated == 0 {
		return
	}
	for _, bin := range r.Calibration() {
		gaps += float64(bin.Jobs) * math.Abs(bin.Chance-bin.OnTime)
	}
	s.Forecast, s.CalibrationError = new(share(stated, s.Jobs)), new(gaps/float64(stated))
	s.BrierSkill = new(share(gain/float64(s.Jobs), base*(1-base)))
}

// Calibration sorts the jobs into bins by their stated chance.
func (r *Result) Calibration() (bins [10]Bin) {
	for chance, hit := range r.forecasts {
		bin := &bins[min(int(chance*10), 9)]
		*bin = Bin{bin.Jobs + 1, bin.Chance + chance, bin.OnTime + hit}
	}
	for i, bin := range bins {
		bins[i].Chance, bins[i].OnTime = share(bin.Chance, float64(bin.Jobs)), share(bin.OnTime, float64(bin.Jobs))
	}
	return bins
}
