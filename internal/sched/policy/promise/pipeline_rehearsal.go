package promise

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

const (
	runsRehearsed = 256
	// kinship is how far the steps of a pipeline share their luck. One person
	// estimated them all, and one night's data is large or small for all.
	kinship = 0.7
	// leastPlayed tasks of a sweep are placed one by one. Those before them are poured.
	leastPlayed = 64
)

// A rehearsal plays some jobs out many times, with lengths and faults drawn
// from what is believed. Its cost follows the number of jobs, not of tasks.
// Each job has its own dice, so leaving one out changes no other's luck.
type rehearsal struct {
	*keeper
	whole *model.Job
	cast  []*actor
	ends  map[*model.Job]endings // by goal

	lanes [][]float64 // by site: when each comes free, in order
	seed  rand.PCG
	dice  *rand.Rand
}

// endings are when a goal was reached in each run, in order.
type endings []model.Time

// by returns the chance of being done by a time. A few hundred runs cannot show that it is certain.
func (e endings) by(t model.Time) float64 {
	return float64(sort.Search(len(e), func(i int) bool { return e[i] > t })) / (float64(len(e)) + 0.2)
}

// safeBy returns the first time that has a chance, or Never.
func (e endings) safeBy(chance float64) model.Time {
	if i := sort.Search(len(e), func(i int) bool { return e.by(e[i]) >= chance }); i < len(e) {
		return e[i]
	}
	return model.Never
}

func (s *steward) rehearse(whole *model.Job, steps []*entry, deadlines []model.Time, as model.Standing) *rehearsal {
	return (&rehearsal{keeper: s.keeper, whole: whole, cast: s.cast(whole, steps, deadlines, as)}).play()
}

// only rehearses some of the cast, as if the others were done.
func (r *rehearsal) only(keep func(*actor) bool) *rehearsal {
	part := &rehearsal{keeper: r.keeper, whole: r.whole}
	copies := map[*actor]*actor{}
	for _, a := range r.cast {
		if !keep(a) {
			continue
		}
		double := *a
		double.parents = nil
		for _, parent := range a.parents {
			if copies[parent] != nil {
				double.parents = append(double.parents, copies[parent])
			}
		}
		copies[a], part.cast = &double, append(part.cast, &double)
	}
	return part.play()
}

func (r *rehearsal) play() *rehearsal {
	r.dice, r.ends = rand.New(&r.seed), map[*model.Job]endings{}
	for i := range r.grounds {
		r.lanes = append(r.lanes, make([]float64, lanesAt(&r.grounds[i])))
	}
	ends := make([]endings, len(r.cast))
	for i, a := range r.cast {
		goal := a.DeadlineOwner()
		if a.own {
			goal = r.whole
		}
		if r.ends[goal] == nil {
			r.ends[goal] = make(endings, runsRehearsed)
		}
		ends[i] = r.ends[goal]
	}
	for run := range runsRehearsed {
		for _, lanes := range r.lanes {
			clear(lanes)
		}
		for _, a := range r.cast {
			r.resume(a, run)
		}
		for i, a := range r.cast {
			r.perform(a, run)
			a.meanEnd += a.end / runsRehearsed
			ends[i][run] = max(ends[i][run], r.Now.Add(model.Millis(a.end)))
		}
	}
	for _, of := range r.ends {
		slices.Sort(of)
	}
	return r
}

// fortunes are evenly spaced lucks. Each goal goes through them in an order of its own.
var fortunes = func() (lucks [runsRehearsed]float64) {
	for i := range lucks {
		lucks[i] = distuv.UnitNormal.Quantile((float64(i) + 0.5) / runsRehearsed)
	}
	return lucks
}()

// akin draws a luck that shares so much of another.
func (r *rehearsal) akin(luck, likeness float64) float64 {
	if likeness == 1 {
		return luck
	}
	return likeness*luck + math.Sqrt(1-likeness*likeness)*r.dice.NormFloat64()
}

// resume draws an actor's luck, and plays out its running tasks.
func (r *rehearsal) resume(a *actor, run int) {
	const scatter = 0x9e3779b97f4a7c15
	r.seed.Seed(uint64(a.ID)*scatter, uint64(run))
	stride := uint64(a.DeadlineOwner().ID)*scatter>>32 | 1
	a.luck, a.end = r.akin(fortunes[stride*uint64(run+1)%runsRehearsed], kinship), 0
	for i := range a.perches {
		p := &a.perches[i]
		r.occupy(a, &p.stage, 0, p.from, p.rest.at(r.akin(a.luck, a.likeness))/p.pace)
	}
}

// perform plays out an actor's other tasks, each where it is likely to end first.
func (r *rehearsal) perform(a *actor, run int) {
	if a.tasks == 0 {
		return
	}
	ready := float64(max(0, a.NotBefore.Sub(r.Now)))
	for _, parent := range a.parents {
		ready = max(ready, parent.end)
	}
	if len(a.stages) == 0 || math.IsInf(ready, 1) {
		a.end = math.Inf(1)
		return
	}
	r.seed.Seed(uint64(run), uint64(a.ID))
	width := 0
	for _, at := range a.stages {
		width += len(r.lanes[at.Index]) / at.lanes
	}
	played := min(a.tasks, max(leastPlayed, 2*width))
	if played < a.tasks {
		r.pour(a, ready, a.tasks-played)
	}
	for range played {
		var best *stage
		start, soonest := 0.0, math.Inf(1)
		for i := range a.stages {
			at := &a.stages[i]
			if from := max(ready, r.lanes[at.Index][at.lanes-1]); from+at.span < soonest {
				best, start, soonest = at, from, from+at.span
			}
		}
		r.occupy(a, best, start, max(start, ready+best.wait), best.overhead+a.work.at(r.akin(a.luck, a.likeness))/best.pace)
	}
}

// occupy runs a task from a time, in the lanes that came free last before held.
func (r *rehearsal) occupy(a *actor, at *stage, held, from, length float64) {
	const mostFaults = 20
	end := from + length
	for range mostFaults {
		struck := r.dice.ExpFloat64() / at.hazard.Rate()
		if struck >= length {
			break
		}
		if end += float64(r.setback()); !a.Checkpoints {
			end += struck
		}
	}
	if a.end = max(a.end, end); a.Timeout > 0 && length > float64(a.Timeout) {
		a.end = math.Inf(1)
	}
	lanes := r.lanes[at.Index]
	taken := max(at.lanes, freeBy(lanes, held))
	behind := max(taken, freeBy(lanes, end))
	copy(lanes[taken-at.lanes:], lanes[taken:behind])
	end = max(end, lanes[behind-1])
	for i := behind - at.lanes; i < behind; i++ {
		lanes[i] = end
	}
}

func freeBy(lanes []float64, t float64) int {
	return sort.Search(len(lanes), func(i int) bool { return lanes[i] > t })
}

// pour has tasks of average length fill an actor's lanes to one level.
func (r *rehearsal) pour(a *actor, ready float64, tasks int) {
	const rounds = 8
	level := math.Inf(1) // each round leaves out the lanes that are busy beyond it
	for range rounds {
		var rate, lost float64
		for _, at := range a.stages {
			length := at.overhead + a.average.at(a.luck)/at.pace
			each := 1 / float64(r.withFaults(a.entry, at.ground, model.Millis(length))) / float64(at.lanes)
			for _, free := range r.lanes[at.Index] {
				if free = max(free, ready+at.wait); free <= level {
					rate, lost = rate+each, lost+each*free
				}
			}
		}
		level = (float64(tasks) + lost) / rate
	}
	for _, at := range a.stages {
		for i, free := range r.lanes[at.Index] {
			r.lanes[at.Index][i] = max(free, level)
		}
	}
}
