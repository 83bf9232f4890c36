package promise

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/timeline"
)

// jobRebooked has a job's attempts take as much more on the timelines as its needs have grown.
func (p *pool) jobRebooked(job *model.Job, growth model.Resources) {
	for r := range p.runningOf(job) {
		s := p.site(r.Site())
		s.busy.Take(timeline.Always, r.likelyEnd, growth)
		if !p.canYield(job) {
			s.ifYielded.Take(timeline.Always, r.likelyEnd, growth)
		}
	}
}
