package faulttest

import (
	"context"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/daemon"
	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// command has the daemon commit an input for its core, unless choose returns nil. The daemon's own
// methods for a move and a drill go on to poll by the clock, which would run beside the world.
func (w *world) command(v verb, p *program, choose func(*core.Core) core.Input, then func(query.Job)) {
	w.ask(request{verb: v, program: p.name()}, func(ctx context.Context, d *daemon.Daemon) (query.Job, error) {
		return query.Job{}, d.Do(ctx, loop.Request{Decide: func() error {
			if input := choose(d.Core()); input != nil {
				d.Step(input)
			}
			return nil
		}})
	}, then)
}

// move sends a job to some site, if it may go there.
func (w *world) move(p *program, id model.JobID) {
	to := pick(w, w.sites...).name
	w.command(moves, p, func(c *core.Core) core.Input {
		if c.Job(id) == nil || c.CheckMove(id, to) != nil {
			return nil
		}
		return core.Move{Job: id, Task: model.AllTasks, To: to}
	}, nil)
}

// drill has a job's oldest attempt save, stop and resume, if it can.
func (w *world) drill(p *program, id model.JobID) {
	w.command(drills, p, func(c *core.Core) core.Input {
		job := c.Job(id)
		if job == nil || len(job.Attempts) == 0 {
			return nil
		}
		return core.Drill{Attempt: job.Attempts[0].ID}
	}, nil)
}

func (h *history) wasMoved(p *program) bool {
	return slices.ContainsFunc(h.requests, func(r *request) bool { return r.program == p.name() && r.verb == moves && mayHaveActed(r) })
}
