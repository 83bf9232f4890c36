package forecast

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// A sweep's tasks are taken to be log-normal, with a center and a spread that
// are themselves in doubt. That doubt is the same for every task, so unlike the
// tasks' own scatter it does not average out.

// prior returns the center and scale of the doubt about the logarithm of the
// job's average task, before any was seen.
func (f *Forecast) prior() (center, scale float64) {
	const (
		t95        = 2.13 // This is the 95th percentile of Student's t with four degrees of freedom.
		leastScale = 0.02 // A smaller one would let earlier sweeps outweigh this sweep's own tasks for longer.
	)
	center = f.average.exceeded(0.5)
	return center, max((f.average.exceeded(0.05)-center)/t95, leastScale)
}

// fit is a quick reading of the finished tasks alone, good enough to book by.
func (f *Forecast) fit() (logAverage, doubt, variance float64) {
	logAverage, doubt = f.prior()
	variance = f.spread.value * f.spread.value
	if f.seen.Count == 0 {
		return logAverage, doubt, variance
	}
	n := float64(f.seen.Count)
	_, scatter := f.seen.shape()
	variance = (f.spread.weight*variance + n*scatter) / (f.spread.weight + n - 1)
	surprise := math.Log(f.seen.mean()) - logAverage
	before := doubt*doubt + surprise*surprise/4 // A prior that is far off counts for less.
	gain := before / (before + variance/n)
	return logAverage + gain*surprise, math.Sqrt(before * (1 - gain)), variance
}

func (f *Forecast) anyTask() Dist {
	logAverage, doubt, variance := f.fit()
	var ps points
	ps.addStudentT(logAverage-variance/2, max(math.Sqrt(doubt*doubt+variance), paceDrift), 1)
	return ps.dist()
}

// Average returns a length that the average of a sweep's tasks stays under with chance q.
func (f *Forecast) Average(q float64) model.Duration {
	logAverage, doubt, _ := f.fit()
	return lengthOf(logAverage + max(doubt, paceDrift)*distuv.UnitNormal.Quantile(q))
}

// paceDrift is how much a machine's pace varies during a sweep. More makes even a sweep of equal tasks less sure.
const paceDrift = 0.03

// Larger values of these make a sweep's forecast finer, and slower.
const (
	draws     = 300
	warmUp    = 30 // So many draws are thrown away first.
	mostLanes = 48 // A wider sweep is simulated on so many lanes, with fewer tasks.
	lastWaves = 3  // So many waves are simulated task by task.
)

// Span returns the distribution of the work along the longest lane of a sweep
// that has tasks waiting and running, on so many lanes. Running lists the work
// that each running task has behind it. Latest is the work of its latest tasks
// if they run in file order, and otherwise 0.
//
// The first tasks to finish are the short ones, so the running ones count too,
// as lower bounds. A Gibbs sampler draws their lengths and the sweep's center
// and spread in turn, and each draw plays out the rest of the sweep.
func (f *Forecast) Span(waiting int, running []model.Duration, lanes int, latest model.Duration) Dist {
	if f.scaled != nil {
		return f.scaled.span(f.seen, waiting, running, lanes)
	}
	rng := rand.New(rand.NewPCG(uint64(f.seen.Count), uint64(waiting)))
	s := sampler{Forecast: f, rng: rng, waiting: waiting, lanesPerLane: max(1, float64(lanes)/mostLanes)}
	s.lanes = make([]float64, min(lanes, mostLanes))
	for i := range min(len(s.lanes), int(math.Ceil(float64(len(running))/s.lanesPerLane))) {
		s.ages = append(s.ages, logOf(running[int(float64(i)*s.lanesPerLane)]))
	}
	s.lengths = make([]float64, len(s.ages))
	s.priorCenter, s.priorScale = f.prior()
	logAverage, _, variance := f.fit()
	s.center = logAverage - variance/2
	s.sigma = math.Sqrt(variance + paceDrift*paceDrift)
	s.trend = s.upwardTrend(latest, running)

	var spans points
	for i := range warmUp + draws {
		s.drawRunning()
		s.drawShape()
		if i >= warmUp {
			spans = append(spans, point{math.Log(max(1, s.simulateRest())) + paceDrift*rng.NormFloat64(), 1})
		}
	}
	slices.SortFunc(spans, byLog)
	return spans.dist()
}

type sampler struct {
	*Forecast
	rng                     *rand.Rand
	priorCenter, priorScale float64
	waiting                 int
	lanesPerLane            float64   // Each simulated lane stands for so many real ones.
	trend                   float64   // The tasks to come may be longer than those so far by this logarithm.
	ages                    []float64 // These are the logarithms of the work that the running tasks have done.

	// These are the present draw.
	center, sigma float64
	fromPrior     float64   // The center is so many scales from the prior's.
	lengths       []float64 // These are the logarithms of the running tasks' lengths.
	lanes         []float64 // These are the times at which the lanes come free.
}

// upwardTrend returns how far the latest tasks lie above the others, if that is more
// than chance. In file order, the tasks to come are like their neighbours.
func (s *sampler) upwardTrend(latest model.Duration, running []model.Duration) float64 {
	if latest == 0 || s.seen.Count == 0 {
		return 0
	}
	if len(running) > 0 {
		latest = max(latest, slices.Min(running))
	}
	// A lower threshold notices a sorted sweep sooner, and takes more noise for a trend.
	const leastRise = 0.2
	if rise := logOf(latest) - math.Log(s.seen.mean()); rise > max(s.sigma, leastRise) {
		return rise
	}
	return 0
}

// drawRunning gives each running task a length above its age.
func (s *sampler) drawRunning() {
	for i, age := range s.ages {
		above := distuv.UnitNormal.Survival((age-s.center)/s.sigma) * (1 - s.rng.Float64())
		s.lengths[i] = max(age, s.center-s.sigma*distuv.UnitNormal.Quantile(min(max(above, 1e-12), 1-1e-12)))
	}
}

// drawShape draws the spread and then the center, given all lengths.
func (s *sampler) drawShape() {
	n, sum, squares := float64(s.seen.Count), 0.0, 0.0
	if n > 0 {
		center, variance := s.seen.shape()
		sum = n * center
		squares = n * (variance + (center-s.center)*(center-s.center))
	}
	for _, length := range s.lengths {
		n += s.lanesPerLane
		sum += s.lanesPerLane * length
		squares += s.lanesPerLane * (length - s.center) * (length - s.center)
	}
	// The limit keeps one wild draw from setting the forecast, and underrates sweeps that are more uneven still.
	const mostSigma = 2.5
	squares += s.spread.weight * (s.spread.value*s.spread.value + paceDrift*paceDrift)
	s.sigma = min(math.Sqrt(squares/s.chiSquared(s.spread.weight+n)), mostSigma)

	// Redrawing the prior's weight makes it Student's t, which the tasks can overrule.
	expected := s.priorCenter - s.sigma*s.sigma/2
	ofPrior := s.chiSquared(5) / (4 + s.fromPrior*s.fromPrior) / (s.priorScale * s.priorScale)
	precision := ofPrior + n/(s.sigma*s.sigma)
	s.center = (ofPrior*expected+sum/(s.sigma*s.sigma))/precision + s.rng.NormFloat64()/math.Sqrt(precision)
	s.fromPrior = (s.center - expected) / s.priorScale
}

func (s *sampler) chiSquared(freedom float64) float64 {
	return distuv.ChiSquared{K: freedom, Src: s.rng}.Rand()
}

// simulateRest returns when the last lane comes free. Whole waves of tasks before
// the last few are spread evenly, but for the longest task among them.
func (s *sampler) simulateRest() float64 {
	clear(s.lanes)
	for i, length := range s.lengths {
		s.lanes[i] = math.Exp(length) - math.Exp(s.ages[i])
	}
	running := slices.Max(s.lanes)

	// A trend may stop, or go on by half as much again.
	center := s.center + 1.5*s.trend*s.rng.Float64()
	tasks := int(math.Ceil(float64(s.waiting) / s.lanesPerLane))
	waves := max(0, tasks/len(s.lanes)-lastWaves)
	played := tasks - waves*len(s.lanes)
	for range played {
		s.lanes[slices.Index(s.lanes, slices.Min(s.lanes))] += math.Exp(center + s.sigma*s.rng.NormFloat64())
	}
	end := slices.Max(s.lanes)

	if others := float64(s.waiting - played); others > 0 {
		variance := s.sigma * s.sigma
		bulk := float64(waves) * math.Exp(center+variance/2) * max(0, 1+s.rng.NormFloat64()*math.Sqrt(math.Expm1(variance)/others))
		longest := math.Exp(center + s.sigma*distuv.UnitNormal.Quantile(math.Pow(s.rng.Float64(), 1/others)))
		end = max(end+bulk, bulk*s.rng.Float64()+longest)
	}
	return max(end, running)
}
