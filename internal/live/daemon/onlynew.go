package daemon

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Skipped is what OnlyNew took out of a sweep.
type Skipped struct {
	Done    int           // tasks that were done before
	Pending int           // tasks that an unfinished job has yet to do
	LeftTo  []model.JobID // those jobs
}

func (s *Submission) checkOnlyNew() error {
	switch {
	case !s.OnlyNew:
		return nil
	case s.Name == "":
		return errors.New("--only-new skips the tasks that were done under the job's name; add --name")
	case !s.Sweep.Repeatable():
		return errors.New("--only-new knows tasks by their parameters, and so needs --each or --array")
	}
	return nil
}

// noteDoneTasks has the coming commit remember the tasks of named sweeps that it finds done.
func (d *Daemon) noteDoneTasks() {
	for _, e := range d.pending.Events {
		if e.Kind != model.AttemptEnded || e.Attempt.Outcome != model.Done {
			continue
		}
		if job := d.jobs[e.Job.ID]; job != nil && job.Name != "" && job.sweep.Repeatable() {
			d.pending.Done = append(d.pending.Done, store.DoneTask{Name: job.Name, Fingerprint: job.sweep.Fingerprint(e.Task.Number)})
		}
	}
}

// keepNew takes out of a submission the tasks that were done under its name,
// and those that an unfinished job of that name will do. If no task is left, Spec.Tasks is 0.
func (d *Daemon) keepNew(ctx context.Context, s *Submission) (skipped Skipped, err error) {
	if !s.OnlyNew {
		return skipped, nil
	}
	known, err := d.knownUnder(ctx, s.Name)
	if err != nil || len(known) == 0 {
		return skipped, err
	}
	leftTo := map[model.JobID]bool{}
	rest, left := s.Sweep.Without(func(task spec.Fingerprint) bool {
		job, skip := known[task]
		if job != 0 {
			skipped.Pending, leftTo[job] = skipped.Pending+1, true
		} else if skip {
			skipped.Done++
		}
		return skip
	})
	skipped.LeftTo = slices.Sorted(maps.Keys(leftTo))
	if !left {
		s.Spec.Tasks = 0
		return skipped, nil
	}
	s.Sweep, s.Spec.Tasks = rest, rest.Len()
	if s.badFiles != nil { // the inputs of the old tasks may be gone
		s.badFiles = s.auditFiles()
	}
	return skipped, nil
}

// knownUnder maps the tasks of a name to the job that has yet to do each, or to 0 if it is done.
func (d *Daemon) knownUnder(ctx context.Context, name string) (map[spec.Fingerprint]model.JobID, error) {
	known := map[spec.Fingerprint]model.JobID{}
	for job := range d.core.Jobs() {
		live := d.jobs[job.ID]
		if live.Name != name || !live.sweep.Repeatable() || job.Ending != "" {
			continue
		}
		tasks, err := d.store.AbandonedTasks(ctx, job.ID)
		if err != nil {
			return nil, err
		}
		abandoned := map[model.TaskNumber]bool{}
		for _, task := range tasks {
			abandoned[task.Number] = true
		}
		for number, task := range live.sweep.Fingerprints() {
			if !abandoned[number] {
				known[task] = job.ID
			}
		}
	}
	done, err := d.store.DoneUnder(ctx, name)
	for _, task := range done {
		known[task] = 0
	}
	return known, err
}

// nothingNew answers a submission of which no task is left.
func (d *Daemon) nothingNew(s Submission) Receipt {
	receipt := d.unqueued(s, model.Verdict{Outlook: model.NoOutlook()})
	receipt.Job.State, receipt.Job.Finished, receipt.LeftOut = model.JobDone, min(d.now, s.Spec.Deadline), nil
	return receipt
}
