package faulttest

import (
	"fmt"
	"os"
	"slices"
	"testing/synctest"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// awaitEnd ends the run once no job is unfinished, and the runners have had the time to leave.
func (w *world) awaitEnd() {
	p := w.process
	if p != nil && p.frozen == nil && len(w.calls)+w.waiting == 0 {
		if list, err := p.daemon.Queries.Jobs(w.t.Context(), query.Listing{Unfinished: true}); err == nil && list.Total == 0 {
			w.after(2*timeLimit, func() { w.over = true })
			return
		}
	}
	w.checkIdlePauses()
	w.after(30*model.Second, w.awaitEnd)
}

// takeStock notes what a fresh daemon makes of the store, and what is left at the sites.
func (w *world) takeStock() {
	envs, err := os.ReadDir(w.home.Environments())
	w.must(err)
	for _, s := range w.sites {
		for _, r := range s.runners {
			w.leftovers = append(w.leftovers, fmt.Sprintf("worker %d at site %s (gone: %t)", r.id, s.name, r.State == driver.Gone))
		}
	}
	w.stormy, w.fuse = false, 0
	w.kill()
	w.bury()
	w.boot()
	defer w.bury()
	defer w.kill()
	if w.process.dead {
		return
	}
	list, err := w.process.daemon.Queries.Jobs(w.t.Context(), query.Listing{})
	w.must(err)
	for _, env := range envs {
		retriable := func(job query.Job) bool { return fmt.Sprint(job.ID) == env.Name() && job.State != model.JobDone }
		if !slices.ContainsFunc(list.Jobs, retriable) {
			w.leftovers = append(w.leftovers, "the environment of job "+env.Name())
		}
	}
	for _, job := range list.Jobs {
		attempts, err := w.process.daemon.Queries.Attempts(w.t.Context(), spec.Ref{ID: job.ID}, 0)
		w.must(err)
		w.jobs = append(w.jobs, storedJob{job, attempts.Attempts})
	}
	synctest.Wait()
	for _, job := range w.jobs {
		w.tell("job %d, %s, is %s: %+v", job.ID, job.Command[0], job.State, job.Tasks)
		for _, a := range job.attempts {
			w.tell("  attempt %d of task %d is %s %s", a.ID, a.Task, a.Outcome, a.Exit.Message)
		}
	}
}
