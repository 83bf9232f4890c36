package dispatch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/gc"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// jobCheckpoints returns the folder at home that holds a folder for each of a job's tasks that has saved.
func (d *Dispatcher) jobCheckpoints(job model.JobID) string {
	return filepath.Join(d.deps.Home.Checkpoints(), fmt.Sprint(job))
}

func (d *Dispatcher) taskCheckpoints(job model.JobID, task model.TaskNumber) string {
	return filepath.Join(d.jobCheckpoints(job), fmt.Sprint(task))
}

// eraseDoneCheckpoints removes the checkpoints of the job or task that an event reports as done.
func (d *Dispatcher) eraseDoneCheckpoints(event model.Event) {
	switch {
	case !event.Job.Checkpoints:
	case event.Kind == model.JobEnded && event.Job.State == model.JobDone:
		d.erase(files.CheckpointStore(d.jobCheckpoints(event.Job.ID)))
	case event.Kind == model.AttemptEnded && event.Task.State == model.TaskDone:
		d.erase(files.CheckpointStore(d.taskCheckpoints(event.Job.ID, event.Task.Number)))
	}
}

// ReadyCheckpoints removes the checkpoints of tasks that start over, and
// clears the saved work of each retried task that then has no checkpoint.
func (d *Dispatcher) ReadyCheckpoints(retry core.Retry, startOver bool) error {
	if !retry.Job.Checkpoints {
		return nil
	}
	for _, task := range retry.Tasks {
		folder := d.taskCheckpoints(retry.Job.ID, task.Number)
		if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
			task.Saved = 0
		} else if startOver {
			trash, err := gc.TrashCheckpoints(d.deps.Home, folder)
			if err != nil {
				return fmt.Errorf("remove the checkpoints of task %d.%d: %w", retry.Job.ID, task.Number, err)
			}
			task.Saved = 0
			d.erase(trash)
		}
	}
	return nil
}

func (d *Dispatcher) erase(checkpoints files.CheckpointStore) {
	if err := checkpoints.Erase(); err != nil {
		d.deps.Log.Error("cannot remove checkpoints", "error", err)
	}
}
