package daemon

import (
	"fmt"
	"slices"
	"time"

	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/process"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

func (d *Daemon) perform(effect core.Effect) {
	worker, attempt := effect.Worker, effect.Attempt
	switch effect.Kind {
	case core.GetWorker:
		d.link.GetWorker(worker)
	case core.ReleaseWorker:
		d.link.ReleaseWorker(worker)
	case core.Start:
		// A later step of the same commit may have written the attempt off.
		if !attempt.Outcome.Ended() {
			d.carry(attempt)
			order := d.jobs[attempt.Job.ID].order(attempt, d.Sites.Get(worker.Site.Name).Entry)
			order.Saving = d.saving(attempt.Job)
			d.link.Start(worker, order)
		}
	case core.Withdraw:
		d.link.Withdraw(worker, attempt.ID)
	case core.Stop:
		d.link.Stop(worker, attempt.ID)
	case core.Checkpoint, core.Suspend:
		d.link.Checkpoint(worker, attempt.ID, effect.Kind == core.Suspend)
	}
}

// order spells out one of the job's attempts for a runner, which adds the
// variables that depend on where it runs.
func (j *liveJob) order(a *model.Attempt, at spec.Site) spool.Order {
	job, task := a.Job, a.Task.Number
	vars := append(j.sweep.Env(task),
		fmt.Sprint("DULY_JOB=", job.ID), fmt.Sprint("DULY_TASK=", task), fmt.Sprint("DULY_ATTEMPT=", a.Try))
	if job.Deadline != model.Never {
		vars = append(vars, "DULY_DEADLINE="+timestamp(job.Deadline))
	}
	argv, plan, variables := j.expand(task)
	order := spool.Order{
		Attempt: a.ID, Job: job.ID, Needs: job.Needs, Timeout: job.Timeout, Once: job.Once,
		Argv: argv, Dir: j.Dir, Vars: append(variables, vars...), Out: plan.Out,
	}
	order.Away = !at.Traits.ThisMachine
	if order.Away {
		order.Env = j.env.Variables.Exported()
		order.Process = process.Settings{Umask: j.env.Process.Umask}
	} else {
		order.Env = j.env.Variables.All()
		order.Process = j.env.Process
	}
	if at.Traits.PassesEnvironment && at.Host == "" {
		order.Inherited = j.env.Variables.All() // This is what sbatch would pass on.
	}
	order.Held = !at.Shared && j.hasFiles()
	if order.Held || !at.Shared && (at.Host != "" || at.Traits.Ephemeral) {
		order.Dir = ""
	}
	order.Transient = at.Traits.Ephemeral && !at.Shared && !order.Held
	return order
}

func timestamp(t model.Time) string { return time.UnixMilli(int64(t)).Format(time.RFC3339) }

// expand fills in a task's parameters. variables are those of the job's that hold placeholders.
func (j *liveJob) expand(task model.TaskNumber) (argv []string, plan files.Plan, variables []string) {
	argv, others := j.sweep.ExpandCommand(j.Command, slices.Concat(j.In, j.Out, j.sweep.Templates(j.env.Variables.Exported())), task)
	in, paths := len(j.In), len(j.In)+len(j.Out)
	return argv, files.Plan{Dir: j.Dir, In: others[:in:in], Out: others[in:paths:paths]}, others[paths:]
}
