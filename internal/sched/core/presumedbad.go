package core

import "github.com/duly-scheduler/duly/internal/sched/model"

// A sweep whose command is wrong would cost a run of every task at every site.
// So once several tasks in a row have failed everywhere, the rest are presumed
// bad, and fail without free reruns. The presumption may be mistaken, so the
// job's next success gives them those reruns after all.

const (
	// So many tasks in a row must fail everywhere. Each success of the job adds one, up to the most.
	// Higher numbers make the presumption safer, and a wrong command dearer.
	fewestBadInARow = 3
	mostBadInARow   = 20
	// sampleEvery says which tasks are never presumed bad. Their reruns keep a broken
	// site from failing a whole sweep before the others have had a say. It is a prime, so
	// that the sample does not keep to one value of a grid's last parameter.
	sampleEvery = 11
)

// presumedBad reports whether a task is to do without its free rerun. Under
// MaxFails none is, since the job could end on a mistake, and its cost is bounded anyway.
func presumedBad(job *model.Job, task *model.Task) bool {
	failing := len(job.PresumedBad) > 0 || job.BadInARow >= min(fewestBadInARow+job.Done, mostBadInARow)
	return failing && job.MaxFails == 0 && task.Number%sampleEvery != 0
}

// dropPresumption follows a success, and reports whether failed tasks now wait again.
func (c *Core) dropPresumption(job *model.Job) bool {
	job.BadInARow = 0
	if len(job.PresumedBad) == 0 || job.Ending != "" {
		return false
	}
	for _, task := range job.PresumedBad {
		job.Failed--
		task.Fails--
		task.PresumedBad = false
		c.setFreeRerun(job, task, true)
		enqueue(job, task)
		c.emit(model.Event{Kind: model.TaskChanged, Job: job, Task: task})
	}
	job.PresumedBad = nil
	return true
}
