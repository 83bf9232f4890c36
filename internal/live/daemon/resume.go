package daemon

import (
	"context"
	"fmt"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/catalog"
)

// resume takes up where the last daemon left off, however it ended.
func (d *Daemon) resume(ctx context.Context) error {
	if err := d.openServices(ctx); err != nil {
		return err
	}
	snapshot, err := d.store.Load(ctx)
	if err != nil {
		return err
	}
	d.submitter.LastJob = snapshot.Last.Job
	if len(snapshot.Workers) == 0 {
		// Only a runner that is taken over can know attempts that the store does not.
		d.spent.Attempt = 0
	}
	if d.storeID, err = d.store.ID(ctx); err != nil {
		return err
	}

	if err := d.Sites.Restore(snapshot.Sites); err != nil {
		return err
	}
	lost, err := d.recallJobs(ctx, snapshot.Jobs)
	if err != nil {
		return err
	}
	if err := d.Series.Load(ctx); err != nil {
		return err
	}
	var cancels []core.Input
	for _, job := range lost {
		d.Series.Rebook(job)
		cancels = append(cancels, core.Cancel{Job: job.ID})
	}
	d.carryOn(snapshot.Jobs)
	for _, worker := range snapshot.Workers {
		d.link.GetWorker(worker)
	}
	d.Sites.Reload()
	if err := d.rebuild(snapshot, cancels...); err != nil {
		return err
	}
	if err := d.GC.RemoveUnneeded(ctx); err != nil {
		d.config.Log.Error("cannot erase what was kept for retries", "error", err)
	}
	d.Series.PauseRevoked()
	return nil
}

// recallJobs reads what the unfinished jobs run. A job whose environment is lost
// cannot run as it was meant to, so it is to be cancelled; a retry can bring a fresh one.
func (d *Daemon) recallJobs(ctx context.Context, jobs []store.Job) (lost []*model.Job, err error) {
	for _, job := range jobs {
		sweep, err := d.store.Sweep(ctx, job.ID)
		if err != nil {
			return nil, fmt.Errorf("read the tasks of job %d: %w", job.ID, err)
		}
		env, err := d.loadEnv(ctx, job)
		if err != nil {
			d.config.Log.Error("cancelling a job whose environment is lost", "job", job.ID, "error", err)
			lost = append(lost, job.Job)
		}
		d.hold(job.ID, job.Submission, sweep, env)
	}
	return lost, nil
}

// rebuild starts a new core from a snapshot, under the policy in force.
func (d *Daemon) rebuild(snapshot store.Snapshot, then ...core.Input) error {
	chosen, err := catalog.Named(d.Sites.Settings().Policy)
	if err != nil {
		return err
	}
	d.policy = chosen.Name
	d.memory = model.NewMemory(snapshot.MemoryRows)
	d.core = core.New(chosen.Make, d.memory, d.seed)
	restore := core.Restore{
		Workers: snapshot.Workers, LastAttempt: max(snapshot.Last.Attempt, d.spent.Attempt), LastWorker: max(snapshot.Last.Worker, d.spent.Worker),
	}
	for _, job := range snapshot.Jobs {
		restore.Jobs = append(restore.Jobs, job.Job)
	}
	d.step(slices.Concat(d.Sites.CoreInputs(), []core.Input{restore}, then)...)
	return nil
}

// followConfig brings the core in line with the configuration files.
func (d *Daemon) followConfig() {
	changed := d.Sites.Reload()
	switch {
	case d.Sites.Settings().Policy != d.policy:
		d.failure = d.renewCore()
	case changed:
		d.step(d.Sites.CoreInputs()...)
	}
}

// renewCore is a restart in small, for a new policy or a clock that was set back.
func (d *Daemon) renewCore() error {
	if err := d.commit(); err != nil {
		return err
	}
	snapshot, err := d.store.Load(context.Background())
	if err != nil {
		return err
	}
	return d.rebuild(snapshot)
}
