package daemon

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Retry runs a job's failed and cancelled tasks again, as they ran before unless rerun says otherwise.
func (d *Daemon) Retry(ctx context.Context, ref spec.Ref, rerun Rerun) (_ query.Job, err error) {
	if rerun.Env, err = inheritable(rerun.Env, rerun.Export); err != nil {
		return query.Job{}, err
	}
	return d.change(ctx, ref, func(job store.Job) error {
		if job.IsPipeline() || job.Pipeline != 0 {
			return d.retryPipeline(ctx, job, rerun)
		}
		return d.retry(ctx, job, rerun)
	})
}

func (d *Daemon) retry(ctx context.Context, job store.Job, rerun Rerun) error {
	tasks, err := d.store.AbandonedTasks(ctx, job.ID)
	switch {
	case err != nil:
		return err
	case job.Ending != "":
		return refuse(ErrConflict, "job %d is still stopping; retry it once it has ended", job.ID)
	case job.State == model.JobDone:
		return refuse(ErrConflict, "nothing to retry: every task of job %d is done", job.ID)
	case !job.State.Over() && len(tasks) == 0:
		return refuse(ErrConflict, "nothing to retry: job %d is %s, and none of its tasks has failed", job.ID, job.State)
	}
	if err := cmp.Or(d.checkRunnable(&job.JobSpec), d.checkParents(ctx, &job.JobSpec)); err != nil {
		return err
	}
	sweep, err := d.store.Sweep(ctx, job.ID)
	if err != nil {
		return err
	}
	env, err := d.envForRetry(job.ID, rerun)
	if err != nil {
		return err
	}
	if err := checkRetryPlaceholders(job, sweep, env, rerun); err != nil {
		return err
	}
	retry := core.Retry{Job: job.Job, Tasks: tasks}
	if err := d.readyCheckpoints(retry, rerun.StartOver); err != nil {
		return err
	}
	if err := d.envs.save(job.ID, env); err != nil {
		return err
	}
	d.holdAgain(job, sweep, env)
	d.step(retry)
	return nil
}

// envForRetry returns what a retried job or pipeline inherits from now on.
func (d *Daemon) envForRetry(job model.JobID, rerun Rerun) (inheritance, error) {
	if rerun.FreshEnv {
		return inheritance{Variables: rerun.Env, Process: rerun.Process, Token: rerun.Token}, nil
	}
	env, err := d.envs.load(job)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return env, refuse(ErrConflict, "the environment that job %d ran in is not kept, so a retry could run differently; "+
			"to run it in yours, use `duly retry %[1]d --fresh-env`, and repeat any --env", job)
	case err != nil || len(rerun.Env) == 0:
		return env, err
	case rerun.Token != "" && rerun.Token != env.Token:
		// A variable such as PATH or HTTPS_PROXY could hand the others to whoever sets it.
		return env, refuse(ErrConflict, "the environment of job %d may hold someone else's secrets, so a token cannot change a part of it; "+
			"retry it unchanged, or add --fresh-env", job)
	}
	env.Variables, env.Token = withChanges(env.Variables, rerun.Env), rerun.Token
	return env, nil
}

// withChanges lays variables over the kept ones. One that went to other sites still does.
func withChanges(kept, changes []string) []string {
	env := slices.Clone(kept)
	for _, change := range changes {
		variable := strings.TrimPrefix(change, exportMark)
		name, _, _ := strings.Cut(variable, "=")
		at := slices.IndexFunc(env, func(old string) bool { return strings.HasPrefix(strings.TrimPrefix(old, exportMark), name+"=") })
		switch {
		case at < 0:
			env = append(env, change)
		case strings.HasPrefix(env[at], exportMark):
			env[at] = exportMark + variable
		default:
			env[at] = change
		}
	}
	return env
}

// checkRetryPlaceholders checks a retry's environment against the job's sweep,
// which has settled for good which variables hold placeholders.
func checkRetryPlaceholders(job store.Job, sweep spec.Sweep, env inheritance, rerun Rerun) error {
	if sweep.IsZero() || len(rerun.Env) == 0 && !rerun.FreshEnv {
		return nil
	}
	templates := sweep.Templates(divideEnv(env).away)
	if len(templates) < len(sweep.Variables) {
		return refuse(ErrBadInput, "each task of job %d has its own value of %s; repeat the --env for that", job.ID, strings.Join(sweep.Variables, " and "))
	}
	others := slices.Concat(job.In, job.Out, templates)
	submitted := sweep // Check takes a range only before it is cut
	if sweep.Split != nil {
		submitted.Split = &spec.Split{First: sweep.Split.First, Last: sweep.Split.Last}
	}
	if err := submitted.Check(job.Command, others...); err != nil {
		return badInput(err)
	}
	for _, variable := range divideEnv(inheritance{Variables: rerun.Env}).away {
		name, _, _ := strings.Cut(variable, "=")
		if slices.Contains(sweep.Variables, name) || submitted.Check(job.Command, append(others, variable)...) != nil {
			continue
		}
		if _, expanded := sweep.ExpandCommand(job.Command, []string{variable}, 1); expanded[0] != variable {
			return refuse(ErrBadInput, "%s held no placeholder when job %d was submitted, and a retry cannot add one; submit the job again", name, job.ID)
		}
	}
	return nil
}

// holdAgain gives a job that is retried its environment.
func (d *Daemon) holdAgain(job store.Job, sweep spec.Sweep, env inheritance) {
	if live := d.jobs[job.ID]; live != nil {
		live.env = divideEnv(env)
	} else {
		d.hold(job.ID, job.Submission, sweep, env)
	}
}
