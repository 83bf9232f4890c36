package daemon

import (
	"cmp"
	"context"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/backoff"
	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/live/refusal"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// MoveResult is what became of the tasks that were to move.
type MoveResult struct {
	Job     query.Job
	Waiting int             // tasks that were not running, and will start at the new site
	Left    []query.Attempt // saved and stopped
	Stayed  []query.Attempt // did not save and stop, so they run on where they were, or have ended in another way
}

// Move sends a job or task to a site, and returns once each attempt that runs
// elsewhere has saved and stopped, or has failed to. The move holds even if ctx ends before that.
func (d *Daemon) Move(ctx context.Context, ref spec.Ref, to model.SiteName) (m MoveResult, _ error) {
	var asked []model.AttemptID
	err := d.Do(ctx, loop.Request{Mode: loop.Alone, Decide: func() error {
		job, err := d.unfinishedJob(ctx, ref)
		if err != nil {
			return err
		}
		ref = spec.Ref{ID: job.ID, Task: ref.Task}
		m.Waiting, asked, err = d.checkMove(ctx, job, ref.Task, to)
		if err == nil {
			d.Step(core.Move{Job: job.ID, Task: ref.Task, To: to})
		}
		return err
	}})
	if err != nil {
		return m, err
	}
	for _, id := range asked {
		attempt, err := d.awaitSuspension(ctx, ref.ID, id)
		switch {
		case err != nil:
			return m, err
		case attempt.Outcome == model.Moved:
			m.Left = append(m.Left, attempt)
		default:
			m.Stayed = append(m.Stayed, attempt)
		}
	}
	m.Job, err = d.Queries.Job(ctx, ref)
	return m, err
}

// unfinishedJob returns the core's job that ref names, or names a task of.
// It reads the store, so its request must be loop.Alone.
func (d *Daemon) unfinishedJob(ctx context.Context, ref spec.Ref) (*model.Job, error) {
	job, err := query.Find(ctx, d.store, ref)
	if err != nil {
		return nil, err
	}
	if ending := cmp.Or(job.Ending, job.State); ending.Over() {
		return nil, refusal.Conflict("job %d is %s, so it has nothing left to run", job.ID, ending)
	}
	if job.IsPipeline() {
		return nil, refusal.BadInput("job %d is a pipeline, and runs nothing itself; name one of the steps that `duly show %[1]d` lists", job.ID)
	}
	return d.core.Job(job.ID), nil
}

// checkMove returns how many of the tasks in question wait, and their attempts that run at other sites.
func (d *Daemon) checkMove(ctx context.Context, job *model.Job, task model.TaskNumber, to model.SiteName) (waiting int, elsewhere []model.AttemptID, _ error) {
	if _, err := d.Sites.Find(to); err != nil {
		return 0, nil, err
	}
	name := spec.Ref{ID: job.ID, Task: task}
	if err := d.core.CheckMove(job.ID, to); err != nil {
		return 0, nil, refusal.Conflict("cannot move %s: %w", name, err)
	}
	if task == model.AllTasks {
		waiting = job.Waiting()
	} else if slices.ContainsFunc(job.Requeued, func(t *model.Task) bool { return t.Number == task }) {
		waiting = 1
	}
	alreadyThere := 0
	for _, a := range attemptsOf(job, task) {
		switch {
		case !a.Started():
			waiting++
		case a.Site().Name == to:
			alreadyThere++
		default:
			elsewhere = append(elsewhere, a.ID)
		}
	}
	switch {
	case waiting+alreadyThere > 0 || len(elsewhere) > 0 && job.Checkpoints:
		return waiting, elsewhere, nil
	case len(elsewhere) > 0:
		return 0, nil, refusal.Conflict("cannot move %s: it is running, and has no --checkpoint to save its work by. "+
			"Let it end, or start over: `duly cancel %d`, and run it with --site %s", name, job.ID, to)
	}
	if state, err := d.store.TaskState(ctx, job.ID, task); err == nil {
		return 0, nil, refusal.Conflict("cannot move %s: it is %s", name, state)
	}
	return 0, nil, refusal.Conflict("cannot move %s alone, since its turn has not come; `duly move %d --to %s` moves the whole job", name, job.ID, to)
}

// attemptsOf returns the open attempts of one task, or of model.AllTasks.
func attemptsOf(job *model.Job, task model.TaskNumber) []*model.Attempt {
	return slices.DeleteFunc(slices.Clone(job.Attempts), func(a *model.Attempt) bool { return task != model.AllTasks && a.Task.Number != task })
}

// awaitSuspension returns an attempt once it has ended, or is no longer asked to save and stop.
func (d *Daemon) awaitSuspension(ctx context.Context, job model.JobID, id model.AttemptID) (query.Attempt, error) {
	err := backoff.Poll(ctx, func() (bool, error) {
		return loop.Read(ctx, d, func() (bool, error) {
			unfinished := d.core.Job(job)
			return unfinished == nil || !slices.ContainsFunc(unfinished.Attempts, func(a *model.Attempt) bool { return a.ID == id && a.Intent != "" }), nil
		})
	})
	if err != nil {
		return query.Attempt{}, err
	}
	return d.Queries.Attempt(ctx, id)
}
