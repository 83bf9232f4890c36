package sim

import (
	"iter"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/timeline"
)

// SiteUse is how much one site was used within the makespan, in seconds of one unit of the scenario's scarce resource.
type SiteUse struct{ Busy, Up float64 }

// Scarce returns the resource of which the workload asks for the largest share of what the sites have.
func (s *Scenario) Scarce() model.Resource {
	var asked model.Load
	for i := range s.Workload.Rows {
		row := &s.Workload.Rows[i]
		asked.Add(model.Resources{CPUs: row.CPUs, Memory: row.Extra().Memory, GPUs: row.Extra().GPUs}, row.Runtime.Seconds())
	}
	scarce, _ := asked.Scarcest(s.Capacity())
	return scarce
}

// Capacity returns what all sites have together.
func (s *Scenario) Capacity() (capacity model.Load) {
	for i := range s.Sites {
		capacity.Add(s.Sites[i].Capacity, 1)
	}
	return capacity
}

// Held returns what an attempt held while it ran.
func (r *Result) Held(a *Attempt) model.Load {
	more := r.Scenario.Workload.Rows[a.Row].Extra()
	return model.Resources{CPUs: int(a.CPUs), Memory: more.Memory, GPUs: more.GPUs}.Load()
}

// Stretches yields the attempts, cut at their pauses. A stretch in which an attempt was paused has no CPUs.
func (r *Result) Stretches() iter.Seq[*Attempt] {
	return func(yield func(*Attempt) bool) {
		pauses := map[int][]Pause{}
		for _, p := range r.Pauses {
			pauses[p.Attempt] = append(pauses[p.Attempt], p)
		}
		for i := range r.Attempts {
			rest := &r.Attempts[i]
			for _, p := range pauses[i] {
				before, during, after := *rest, *rest, *rest
				before.End = p.Start
				during.Start, during.End, during.CPUs = p.Start, p.End, 0
				after.Start = p.End
				if !yield(&before) || !yield(&during) {
					return
				}
				rest = &after
			}
			if !yield(rest) {
				return
			}
		}
	}
}

// SiteUses returns the use of each site.
func (r *Result) SiteUses() []SiteUse {
	span, _ := r.scoreTimes(&Scores{})
	return r.siteUses(span)
}

func (r *Result) siteUses(span timeline.Span) []SiteUse {
	within := func(start, end model.Time) float64 {
		return max(0, min(end, span.End).Sub(max(start, span.Start))).Seconds()
	}
	scarce := r.Scenario.Scarce()
	uses := make([]SiteUse, len(r.Scenario.Sites))
	for i, site := range r.Scenario.Sites {
		up := span.Length().Seconds()
		for _, outage := range r.Scenario.OutagesAt(site.Name) {
			up -= within(outage.Start, outage.End)
		}
		uses[i].Up = up * site.Capacity.Load()[scarce]
	}
	for a := range r.Stretches() {
		uses[a.Site].Busy += within(a.Start, a.End) * r.Held(a)[scarce]
	}
	return uses
}

func (r *Result) scoreSites(s *Scores, span timeline.Span) {
	var busy, up, squares float64
	for _, use := range r.siteUses(span) {
		busy, up, squares = busy+use.Busy, up+use.Up, squares+use.Busy*use.Busy
	}
	s.Utilization, s.Balance = share(busy, up), share(busy*busy, float64(len(r.Usage))*squares)

	for i := range r.Attempts {
		a := &r.Attempts[i]
		cpus := float64(a.CPUs)
		s.Cost += r.Scenario.Sites[a.Site].Price * cpus * float64(a.End.Sub(a.Start)) / float64(model.Hour)
		kept := a.To
		if fate := &r.Fates[a.Row]; fate.Finish == model.Never || a.Outcome == model.Stopped {
			kept = a.From // its checkpoints led nowhere
		}
		s.WastedWork += cpus * (a.Reached - kept).Seconds()
	}
	for _, p := range r.Pauses {
		a := &r.Attempts[p.Attempt]
		s.Cost -= r.Scenario.Sites[a.Site].Price * float64(a.CPUs) * float64(p.End.Sub(p.Start)) / float64(model.Hour)
	}
	s.Fragmentation = r.fragmentation(span, s.Jobs)
}

// fragmentation averages the measure over all CPUs, and over strips of time
// that are ten mean run times long. Over a whole log it would be near 1 for any policy.
func (r *Result) fragmentation(span timeline.Span, jobs int) float64 {
	const jobsLong, mostStrips = 10, 2000
	var runtime model.Duration
	for row := range r.jobs {
		runtime += row.Runtime
	}
	length := max(jobsLong*runtime/model.Duration(jobs), span.Length()/mostStrips, 1)

	var sum, lanes float64
	var gauge timeline.Gauge
	for i, levels := range r.Usage {
		cpus, busy := r.Scenario.Sites[i].Capacity.CPUs, 0
		for start := span.Start; start < span.End; start = start.Add(length) {
			end := min(start.Add(length), span.End)
			gauge.Set(start, cpus-busy)
			for ; len(levels) > 0 && levels[0].At < end; levels = levels[1:] {
				busy = levels[0].Count
				gauge.Set(levels[0].At, cpus-busy)
			}
			sum, lanes = sum+gauge.Close(end).Score, lanes+float64(cpus)
		}
	}
	return share(sum, lanes)
}
