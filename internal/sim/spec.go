package sim

import (
	"slices"

	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// specOf returns what the core is told about the job whose rows come first.
// It is the only way from a workload to the core, and it never reads Runtime.
//
// A job's tasks are alike to the core, so where its rows differ it gets the
// largest needs, the narrowest window and the mean estimate.
func specOf(rows []workload.Row, s *Scenario) model.JobSpec {
	first := &rows[0]
	spec := model.JobSpec{
		Kind: model.Kind(first.User + "/" + first.Name), User: first.User, Deadline: model.Never,
		Late: s.Late, Confidence: s.Confidence, PreferCost: s.PreferCost, Retries: s.Retries, Checkpoints: true, Backups: true,
	}
	var estimates, estimated model.Duration
	for job := first.Extra().Job; spec.Tasks == 0 || job != "" && spec.Tasks < len(rows) && rows[spec.Tasks].Extra().Job == job; spec.Tasks++ {
		row := &rows[spec.Tasks]
		more := row.Extra()
		spec.Needs = spec.Needs.Max(model.Resources{CPUs: row.CPUs, Memory: more.Memory, GPUs: more.GPUs})
		spec.NotBefore, spec.Deadline = max(spec.NotBefore, row.NotBefore), min(spec.Deadline, row.Deadline)
		spec.InputBytes, spec.OutputBytes = max(spec.InputBytes, more.InputBytes), max(spec.OutputBytes, more.OutputBytes)
		spec.Checkpoints, spec.Backups = spec.Checkpoints && more.Checkpoints, spec.Backups && more.Backups
		spec.NoPause = spec.NoPause || more.NoPause
		spec.CheckpointCost = max(spec.CheckpointCost, more.CheckpointCost)
		if row.Estimate > 0 {
			estimates, estimated = estimates+row.Estimate, estimated+1
		}
		for _, parent := range more.After {
			spec.After = append(spec.After, s.jobID(parent))
		}
	}
	if estimated > 0 {
		spec.Takes = model.Estimate{Low: estimates / estimated, High: estimates / estimated}
	}
	slices.Sort(spec.After)
	spec.After = slices.Compact(spec.After)
	return spec
}

// idsPerRow is how many job ids are set aside for each row. A pipeline needs one of its own.
func (s *Scenario) idsPerRow() int {
	if s.Workload.HasPipelines {
		return 2
	}
	return 1
}

// jobID returns the id of the job that begins at a row. A pipeline has the id before that of its first step.
func (s *Scenario) jobID(row int) model.JobID { return model.JobID((row + 1) * s.idsPerRow()) }

// rowOf returns a task's row. Tasks count from 1, and those of a pipeline run through all its steps.
func (s *Scenario) rowOf(job *model.Job, task model.TaskNumber) int {
	return (int(job.ID)-1)/s.idsPerRow() + int(task) - 1
}
