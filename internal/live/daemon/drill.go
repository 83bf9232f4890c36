package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/duly-scheduler/duly/internal/live/backoff"
	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/live/refusal"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Drill is how far a task got in saving, stopping and resuming.
type Drill struct {
	Task    spec.Ref
	Before  query.Attempt  // the one that was asked to save and stop
	After   *query.Attempt // the one that resumed, if any has
	Trouble string         // what went wrong, worded for the user; empty if it passed
}

// Drill has a running task save, stop and resume, at another site if one has
// room. It passes once the resumed attempt has saved again or is done, which
// must be within patience of the stop. A drill that fails is no error.
func (d *Daemon) Drill(ctx context.Context, ref spec.Ref, patience time.Duration) (Drill, error) {
	drill, err := d.beginDrill(ctx, ref)
	if err != nil {
		return drill, err
	}
	drill.Before, err = d.awaitSuspension(ctx, drill.Task.ID, drill.Before.ID)
	if err != nil {
		return drill, err
	}
	switch before := drill.Before; {
	case before.Outcome == model.Moved:
		return d.awaitResumption(ctx, drill, patience)
	case before.Outcome.Ended():
		drill.Trouble = "it ended before it had saved and stopped: " + describeEnd(before)
	default:
		drill.Trouble = "it did not save, and runs on: " + before.SaveLog.Miss.Why
	}
	return drill, nil
}

func (d *Daemon) beginDrill(ctx context.Context, ref spec.Ref) (drill Drill, _ error) {
	err := d.Do(ctx, loop.Request{Mode: loop.Alone, Decide: func() error {
		job, err := d.unfinishedJob(ctx, ref)
		if err != nil {
			return err
		}
		if !job.Checkpoints {
			return refusal.Conflict("job %d cannot save, so there is nothing to drill; submit it with --checkpoint", job.ID)
		}
		// A task with a backup attempt is no test, since the backup would go on and nothing would have to resume.
		attempts := slices.DeleteFunc(attemptsOf(job, ref.Task), func(a *model.Attempt) bool {
			return a.Outcome != model.Running || a.Intent != "" || len(a.Task.Attempts) > 1
		})
		if len(attempts) == 0 {
			return refusal.Conflict("nothing of %s is running just now, except as a backup or on its way out; `duly why %d` says more",
				spec.Ref{ID: job.ID, Task: ref.Task}, job.ID)
		}
		a := attempts[0]
		if to := d.core.DrillSite(a); !to.Up() {
			return refusal.Conflict("job %d would have nowhere to resume, since site %s takes no tasks; see `duly site ls`", job.ID, to.Name)
		}
		drill = Drill{Task: spec.Ref{ID: job.ID, Task: a.Task.Number}, Before: query.Attempt{Attempt: store.Attempt{ID: a.ID}}}
		d.Step(core.Drill{Attempt: a.ID})
		return nil
	}})
	return drill, err
}

// awaitResumption asks the attempt that resumes for a save. That it has started
// proves little, since a program may yet fail to load its checkpoint.
func (d *Daemon) awaitResumption(ctx context.Context, drill Drill, patience time.Duration) (Drill, error) {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := backoff.Poll(limited, func() (over bool, _ error) {
		// The job is read first, so that one found over has all its attempts listed.
		job, err := d.Queries.Job(ctx, drill.Task)
		if err != nil {
			return false, err
		}
		list, err := d.Queries.Attempts(ctx, drill.Task, 0)
		next := slices.IndexFunc(list.Attempts, func(a query.Attempt) bool { return a.ID > drill.Before.ID })
		if err != nil || next < 0 {
			drill.Trouble = fmt.Sprintf("it saved and stopped, and then the job was %s", job.State)
			return job.State.Over(), err
		}
		asked := drill.After != nil
		after := list.Attempts[next]
		drill.After = &after
		drill.Trouble, over = judgeResumption(after)
		if over || asked {
			return over, nil
		}
		return false, d.Do(ctx, loop.Request{Decide: func() error {
			d.Step(core.SaveNow{Attempt: after.ID})
			return nil
		}})
	})
	switch {
	case ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded):
		return drill, err
	case drill.After == nil:
		drill.Trouble = fmt.Sprintf("it saved and stopped, and has not started again within %s; `duly why %d` says what it waits for", patience, drill.Task.ID)
	default:
		drill.Trouble = fmt.Sprintf("it started again, and has not saved there within %s; if it is slow to load, give a longer --patience", patience)
	}
	return drill, nil
}

// judgeResumption says what is wrong with a resumed attempt, once that is known.
func judgeResumption(a query.Attempt) (trouble string, known bool) {
	switch {
	case a.Outcome == model.Done || len(a.SaveLog.Recent) > 0 && a.Outcome != model.Failed:
		return "", true
	case a.Outcome.Ended():
		return "it saved, and did not come back: " + describeEnd(a), true
	case a.SaveLog.Trouble() != "":
		return "it started again, and then did not save: " + a.SaveLog.Trouble(), true
	default:
		return "", false
	}
}

// describeEnd says how an attempt ended.
func describeEnd(a query.Attempt) string {
	text := fmt.Sprintf("attempt %d at site %s is %s", a.Try, a.Site, a.Outcome)
	if a.Exit.Code != nil {
		text += fmt.Sprint(", with exit code ", *a.Exit.Code)
	}
	if a.Exit.Message != "" {
		text += " (" + a.Exit.Message + ")"
	}
	return text
}
