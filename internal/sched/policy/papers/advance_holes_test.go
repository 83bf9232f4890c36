package papers

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
	"github.com/duly-scheduler/duly/internal/sched/policy/calendar"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
)

// slots is a site kept the obvious way: the CPUs that are free in each slot.
// The last one stands for all time to come.
type slots [120]int

// A choice is a start in slots, with the hole around it.
type choice struct{ site, start, length, from, to int }

// choices tries every start, and keeps the first in each hole.
func (s *slots) choices(site, cpus, release, length, due int) (all []choice) {
	for start := release; start+length <= due; start++ {
		if slices.Min(s[start:start+length]) < cpus || start > release && s[start-1] >= cpus {
			continue
		}
		c := choice{site, start, length, start, start}
		for c.from > 0 && s[c.from-1] >= cpus {
			c.from--
		}
		for c.to < len(s) && s[c.to] >= cpus {
			c.to++
		}
		all = append(all, c)
	}
	return all
}

func slotTime(n int) model.Time { return model.Time(n) * model.Time(predict.TimeSlot) }

func TestHoleRulesAgreeWithBruteForce(t *testing.T) {
	for name, c := range map[string]struct {
		rule holeRule
		cost func(choice) int
	}{
		"least leading idle": {leastLeadingIdle, func(c choice) int { return c.start - c.from }},
		"biggest": {biggest, func(c choice) int {
			if c.to == len(slots{}) {
				return 0
			}
			return c.from - c.to
		}},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(100) {
				compareWithBruteForce(t, seed, c.rule, c.cost)
			}
		})
	}
}

func compareWithBruteForce(t *testing.T, seed uint64, rule holeRule, cost func(choice) int) {
	t.Helper()
	rng, env := rand.New(rand.NewPCG(seed, 0)), &policy.Env{}
	free := make([]slots, 3)
	for i := range free {
		spec := model.SiteSpec{Capacity: model.Resources{CPUs: 1 + i}, Speed: float64(3 - i)}
		env.Sites = append(env.Sites, &model.Site{SiteSpec: spec, Index: i, State: model.SiteUp, Record: &model.SiteRecord{}})
		free[i] = slots(slices.Repeat([]int{spec.Capacity.CPUs}, len(slots{})))
	}
	c := calendar.New(env, func(job *model.Job, site *model.Site) model.Duration { return job.Takes.High.Over(site.Speed) }, bestHole(rule))
	c.Grain = predict.TimeSlot
	c.Observe(model.Event{Kind: model.SiteChanged})

	for id := range 80 {
		cpus, work, release := 1+rng.IntN(5)/3*rng.IntN(3), 1+rng.IntN(15), rng.IntN(80)
		due := release + 1 + rng.IntN(35)
		job := &model.Job{ID: model.JobID(id), JobSpec: model.JobSpec{
			Needs: model.Resources{CPUs: cpus}, NotBefore: slotTime(release), Takes: model.Estimate{High: model.Duration(slotTime(work))},
		}}
		var all []choice
		for i := range free {
			all = append(all, free[i].choices(i, cpus, release, predict.CeilDiv(work, 3-i), due)...)
		}
		var want calendar.Booking
		if len(all) > 0 {
			best := slices.MinFunc(all, func(a, b choice) int {
				return slices.Compare([]int{cost(a), a.start + a.length, a.site}, []int{cost(b), b.start + b.length, b.site})
			})
			want = calendar.Booking{Job: job, Site: env.Sites[best.site], Start: slotTime(best.start), End: slotTime(best.start + best.length), Tasks: 1}
			for i := range best.length {
				free[best.site][best.start+i] -= cpus
			}
		}
		if got := c.Place(c, job, 1, slotTime(due)); got != want {
			t.Fatalf("seed %d, job %d: got %+v, want %+v", seed, id, got, want)
		}
		c.Put(want)
	}
}
