package submit

import (
	"context"
	"maps"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Skipped counts the tasks that OnlyNew took out of a sweep.
type Skipped struct {
	Done    int           // These were done before.
	Pending int           // An unfinished job has yet to do these.
	LeftTo  []model.JobID // These are those unfinished jobs.
}

func (s *Skipped) add(more Skipped) {
	s.Done += more.Done
	s.Pending += more.Pending
	s.LeftTo = append(s.LeftTo, more.LeftTo...)
}

// NoteDoneTasks adds to the coming commit the tasks of named sweeps that its
// events report as done, so that a later job of that name can skip them.
func (s *Service) NoteDoneTasks() {
	batch := s.Loop.Batch()
	for _, e := range batch.Events {
		if e.Kind != model.AttemptEnded || e.Attempt.Outcome != model.Done {
			continue
		}
		if job, sweep := s.Jobs.Held(e.Job.ID); job.Name != "" && sweep.Repeatable() {
			batch.Done = append(batch.Done, store.DoneTask{Name: job.Name, Fingerprint: sweep.Fingerprint(e.Task.Number)})
		}
	}
}

// keepNew takes out of a job with OnlyNew the tasks that were done under its name,
// and those that an unfinished job of that name will do. That may leave it with 0 tasks.
func (s *Service) keepNew(ctx context.Context, c *candidate) (skipped Skipped, err error) {
	if !c.OnlyNew {
		return skipped, nil
	}
	known, err := s.tasksUnder(ctx, c.Name)
	if err != nil || len(known) == 0 {
		return skipped, err
	}
	leftTo := map[model.JobID]bool{}
	rest, anyLeft := c.Sweep.Without(func(task spec.Fingerprint) bool {
		job, skip := known[task]
		if job != 0 {
			skipped.Pending++
			leftTo[job] = true
		} else if skip {
			skipped.Done++
		}
		return skip
	})
	skipped.LeftTo = slices.Sorted(maps.Keys(leftTo))
	if !anyLeft {
		c.scheduled.Tasks = 0
		return skipped, nil
	}
	var keptSizes []int64
	for number, task := range c.Sweep.Fingerprints() {
		if _, skip := known[task]; !skip && int(number) <= len(c.inputSizes) {
			keptSizes = append(keptSizes, c.inputSizes[number-1])
		}
	}
	c.Sweep = rest
	c.scheduled.Tasks = rest.Len()
	c.inputSizes = keptSizes
	if c.filesErr != nil { // Perhaps only the inputs of the skipped tasks are gone.
		c.filesErr = c.auditFiles()
	}
	c.AddQuantities(&c.scheduled, c.inputSizes)
	return skipped, nil
}

// tasksUnder maps each task of a name to the job that has yet to do it, or to 0 if it is done.
func (s *Service) tasksUnder(ctx context.Context, name string) (map[spec.Fingerprint]model.JobID, error) {
	known := map[spec.Fingerprint]model.JobID{}
	for job := range s.Loop.Core().Jobs() {
		held, sweep := s.Jobs.Held(job.ID)
		if held.Name != name || !sweep.Repeatable() || job.Ending != "" {
			continue
		}
		tasks, err := s.Store.AbandonedTasks(ctx, job.ID)
		if err != nil {
			return nil, err
		}
		abandoned := map[model.TaskNumber]bool{}
		for _, task := range tasks {
			abandoned[task.Number] = true
		}
		for number, task := range sweep.Fingerprints() {
			if !abandoned[number] {
				known[task] = job.ID
			}
		}
	}
	done, err := s.Store.DoneUnder(ctx, name)
	for _, task := range done {
		known[task] = 0
	}
	return known, err
}

// nothingNew describes a job of which no task is left. It is done, and on time.
func (s *Service) nothingNew(c candidate) store.Job {
	job := s.unqueued(c, model.Verdict{Outlook: model.NoOutlook()})
	job.State = model.JobDone
	job.Finished = min(s.Loop.Now(), job.Deadline)
	return job
}
