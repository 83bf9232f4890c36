package daemon

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/gc"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// slowSave times its usual cost is always granted to a job's save.
const slowSave = 4

func (d *Daemon) saving(job *model.Job) spool.Saving {
	if !job.Checkpoints {
		return spool.Saving{}
	}
	return spool.Saving{Cue: job.SaveCue, Patience: max(d.Sites.Settings().SaveWithin, job.CheckpointCost.Times(slowSave))}
}

// jobVault returns the folder that holds the vaults of a job's tasks.
func (d *Daemon) jobVault(job model.JobID) string {
	return filepath.Join(d.config.Home.Checkpoints(), fmt.Sprint(job))
}

func (d *Daemon) vault(job model.JobID, task model.TaskNumber) files.CheckpointStore {
	return files.CheckpointStore(filepath.Join(d.jobVault(job), fmt.Sprint(task)))
}

// eraseCheckpoints removes those of the tasks and jobs that are committed as done. A retry resumes from the others.
func (d *Daemon) eraseCheckpoints(events []model.Event) {
	for _, event := range events {
		switch job, task := event.Job, event.Task; {
		case job == nil || !job.Checkpoints:
		case event.Kind == model.JobEnded && job.State == model.JobDone:
			d.erase(files.CheckpointStore(d.jobVault(job.ID)))
		case event.Kind == model.AttemptEnded && task.State == model.TaskDone:
			d.erase(d.vault(job.ID, task.Number))
		}
	}
}

// readyCheckpoints removes those of tasks that start over, and sees to it that a
// task without one is not taken to have work behind it.
func (d *Daemon) readyCheckpoints(retry core.Retry, startOver bool) error {
	if !retry.Job.Checkpoints {
		return nil
	}
	for _, task := range retry.Tasks {
		vault := string(d.vault(retry.Job.ID, task.Number))
		if _, err := os.Stat(vault); errors.Is(err, fs.ErrNotExist) {
			task.Saved = 0
		} else if startOver {
			trash, err := gc.TrashCheckpoints(d.config.Home, vault)
			if err != nil {
				return fmt.Errorf("remove the checkpoints of task %d.%d: %w", retry.Job.ID, task.Number, err)
			}
			task.Saved = 0
			d.erase(trash)
		}
	}
	return nil
}

func (d *Daemon) erase(vault files.CheckpointStore) {
	if err := vault.Erase(); err != nil {
		d.config.Log.Error("cannot remove checkpoints", "error", err)
	}
}
