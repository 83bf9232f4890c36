package promise

import "github.com/duly-scheduler/duly/internal/sched/model"

// jobRebooked has a job's attempts take its new needs on the timelines.
func (p *pool) jobRebooked(job *model.Job) {
	for r := range p.runningOf(job) {
		p.setLikelyEnd(r, r.likelyEnd)
	}
}
