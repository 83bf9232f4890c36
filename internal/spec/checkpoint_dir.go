package spec

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// CheckpointDirs returns the job's checkpoint folder as a list of paths, which is empty if it has none.
func (j *Job) CheckpointDirs() []string {
	if j.CheckpointDir == "" {
		return nil
	}
	return []string{j.CheckpointDir}
}

// saveTrigger returns what makes the job's tasks save. A program with a checkpoint folder saves when it likes.
func (j *Job) saveTrigger() model.SaveTrigger {
	if j.CheckpointDir != "" {
		return model.SavesItself
	}
	return j.Checkpoint
}

func (j *Job) checkCheckpointDir() error {
	switch {
	case j.CheckpointDir == "":
		return nil
	case !utf8.ValidString(j.CheckpointDir):
		return fmt.Errorf("--checkpoint-dir %q is not UTF-8 text; choose another name", j.CheckpointDir)
	case j.Checkpoint != "" || j.CheckpointEvery != 0:
		return errors.New("--checkpoint-dir is for a program that saves when it likes, into a folder of its own; leave out --checkpoint and --checkpoint-every")
	case j.Backups:
		return errors.New("two copies of a task would share its --checkpoint-dir; leave out --backups")
	}
	return nil
}
