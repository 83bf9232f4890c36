package forecast

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// A scaled is a law applied to the sample of one job.
type scaled struct {
	*law
	growth    growth
	tasks     int
	shuffled  bool
	sizes     []float64   // These are the sizes of the sampled tasks.
	weights   []float64   // These are their weights.
	works     [][]float64 // This is their median work by each curve.
	variation float64     // This is the variance of the tasks' work over the square of its mean.
	doubt     float64     // This is the law's doubt at the size where the work lies.
}

func newScaled(l *law, g growth, job *model.Job) *scaled {
	s := &scaled{law: l, growth: g, tasks: job.Tasks, shuffled: job.Shuffled}
	for _, task := range job.Sample.Tasks {
		s.sizes = append(s.sizes, l.sizeOf(task))
		s.weights = append(s.weights, float64(task.Weight))
	}
	for _, c := range l.curves {
		works := make([]float64, len(s.sizes))
		for i, size := range s.sizes {
			works[i] = math.Exp(c.logWork(size))
		}
		s.works = append(s.works, works)
	}
	var doubts, shares []float64
	for i, work := range s.works[len(s.works)/2] {
		doubts = append(doubts, l.doubtAt(s.sizes[i]))
		shares = append(shares, work*s.weights[i])
	}
	s.doubt = stat.Mean(doubts, shares)
	mean, variance := stat.PopMeanVariance(s.works[len(s.works)/2], s.weights)
	s.variation = (1+max(0, variance)/(mean*mean))*math.Exp(l.noise*l.noise) - 1
	return s
}

// average returns the distribution of the work of the job's average task.
func (s *scaled) average() Dist {
	tasks := float64(s.tasks)
	skew := s.noise * s.noise / 2 * (1 - 1/tasks) // The mean of many tasks lies this far above their median.
	var centers points
	for _, works := range s.works {
		centers = append(centers, point{math.Log(stat.Mean(works, s.weights)) + skew, 1})
	}
	return s.around(centers, math.Hypot(s.doubt, s.noise/math.Sqrt(tasks)))
}

// anyTask returns the distribution of the work of any one task.
func (s *scaled) anyTask() Dist {
	const curvesApart = 16 // A few curves are enough, since the tasks differ more than the curves do.
	var centers points
	for c := curvesApart / 2; c < len(s.works); c += curvesApart {
		for i, work := range s.works[c] {
			centers = append(centers, point{math.Log(work), s.weights[i]})
		}
	}
	return s.around(centers, math.Hypot(s.doubt, s.noise))
}

// around returns the mixture of Student's t around each center, widened by the growth.
func (s *scaled) around(centers points, spread float64) Dist {
	var ps points
	for _, center := range centers {
		for _, p := range studentT {
			ps = append(ps, point{center.log + spread*p.log, center.weight * p.weight})
		}
	}
	slices.SortFunc(ps, byLog)
	ps = s.growth.widen(ps)
	return ps.dist()
}

// span is Forecast.Span for a sweep whose tasks follow a law. Each draw takes one of
// the curves and an error of it, and plays out the rest of the sweep.
func (s *scaled) span(seen tally, waiting int, running []model.Duration, lanes int) Dist {
	const mostInLineup = (lastWaves + 2) * mostLanes
	p := play{
		scaled: s, rng: rand.New(rand.NewPCG(uint64(seen.Count), uint64(waiting))),
		seen: seen, waiting: waiting, running: running,
		lineup: spreadOver(s.weights, min(s.tasks, mostInLineup)),
		lanes:  make([]float64, min(lanes, mostLanes)), lanesPerLane: max(1, float64(lanes)/mostLanes),
	}
	var errors points
	errors.addStudentT(0, s.doubt, 1)
	errors = s.growth.widen(errors)
	errorDist := errors.dist()

	spans := make(points, draws)
	for i, stratum := range p.rng.Perm(draws) {
		p.curve = s.works[i%len(s.works)]
		p.factor = math.Exp(errorDist.exceeded((float64(stratum) + 0.5) / draws))
		spans[i] = point{math.Log(max(1, p.rest())) + paceDrift*p.rng.NormFloat64(), 1}
	}
	slices.SortFunc(spans, byLog)
	return spans.dist()
}

// A play simulates the rest of a sweep whose tasks follow a law.
type play struct {
	*scaled
	rng          *rand.Rand
	seen         tally
	waiting      int
	running      []model.Duration
	lineup       []int     // These sampled tasks stand for equal parts of the sweep, in the order in which they start.
	lanes        []float64 // These are the times at which the lanes come free.
	lanesPerLane float64

	// These are the present draw.
	curve  []float64
	factor float64
}

// rest returns when the last lane comes free.
func (p *play) rest() float64 {
	if p.shuffled {
		p.rng.Shuffle(len(p.lineup), func(i, j int) { p.lineup[i], p.lineup[j] = p.lineup[j], p.lineup[i] })
	}
	p.correctBy(p.drawRunning())
	running := slices.Max(p.lanes)

	tasks := int(math.Ceil(float64(p.waiting) / p.lanesPerLane))
	waves := max(0, tasks/len(p.lanes)-lastWaves)
	played := tasks - waves*len(p.lanes)
	for fromEnd := played; fromEnd > 0; fromEnd-- {
		p.lanes[slices.Index(p.lanes, slices.Min(p.lanes))] += p.drawLength(p.inLineup(fromEnd))
	}
	end := slices.Max(p.lanes)
	if waves == 0 {
		return end
	}
	// Whole waves before the last few are spread evenly, but for the longest task among them.
	first, last := p.tasks-p.waiting, p.tasks-int(float64(played)*p.lanesPerLane)
	others := float64(max(1, last-first))
	luck := p.rng.NormFloat64() * math.Sqrt(p.variation/others*max(0, 1-others/float64(p.tasks)))
	bulk := float64(waves) * p.meanOf(first, last) * max(0, 1+luck)
	if p.shuffled && p.rng.Float64() < others/float64(p.tasks) {
		running = max(running, bulk*p.rng.Float64()+p.drawLength(slices.Index(p.curve, slices.Max(p.curve))))
	}
	return max(end+bulk, running)
}

// inLineup returns the sampled task that stands for the one which starts so many places before the end.
func (p *play) inLineup(fromEnd int) int {
	if p.shuffled {
		return p.lineup[len(p.lineup)-1-(fromEnd-1)%len(p.lineup)]
	}
	return p.lineup[max(0, p.tasks-int(float64(fromEnd)*p.lanesPerLane))*len(p.lineup)/p.tasks]
}

func (p *play) drawLength(task int) float64 {
	return p.factor * p.curve[task] * math.Exp(p.noise*p.rng.NormFloat64())
}

// meanOf returns the mean work of the tasks that start from one place in the order up to another.
func (p *play) meanOf(first, end int) float64 {
	mean := stat.Mean(p.curve, p.weights)
	if !p.shuffled {
		from := min(max(0, first)*len(p.lineup)/p.tasks, len(p.lineup)-1)
		part := p.lineup[from:max(from+1, min(end, p.tasks)*len(p.lineup)/p.tasks)]
		mean = 0
		for _, task := range part {
			mean += p.curve[task] / float64(len(part))
		}
	}
	return p.factor * mean * math.Exp(p.noise*p.noise/2)
}

// drawRunning gives each running task a length above its age, puts it on a lane, and returns their sum.
func (p *play) drawRunning() (sum float64) {
	const tries = 30
	clear(p.lanes)
	next := int(float64(p.waiting) / p.lanesPerLane)
	for lane := range min(len(p.lanes), int(math.Ceil(float64(len(p.running))/p.lanesPerLane))) {
		age := float64(p.running[int(float64(lane)*p.lanesPerLane)])
		// A task that has outrun every try goes on as the tail of a Dist does.
		length := age * math.Pow(1-p.rng.Float64(), -1.0/tailIndex)
		for try := range tries {
			fromEnd := next + 1 + lane
			if try > 0 {
				fromEnd = next + 1 + p.rng.IntN(max(1, p.seen.Count+len(p.running)))
			}
			if drawn := p.drawLength(p.inLineup(fromEnd)); drawn > age {
				length = drawn
				break
			}
		}
		p.lanes[lane] = length - age
		sum += length * p.lanesPerLane
	}
	return sum
}

// correctBy moves the draw's factor toward what the tasks that have started show. The
// running ones count too, with the given work in all, since the first to finish are the short ones.
func (p *play) correctBy(runningWork float64) {
	if p.seen.Count == 0 {
		return
	}
	started := p.seen.Count + len(p.running)
	n := float64(started)
	surprise := math.Log((p.seen.Sum + runningWork) / n / p.meanOf(0, started))
	before := p.doubt*p.doubt + surprise*surprise/4 // A law that is far off counts for less.
	luck := p.variation / n
	gain := before / (before + luck)
	p.factor *= math.Exp(gain * (surprise + math.Sqrt(luck)*p.rng.NormFloat64()))
}
