package daemon

import (
	"github.com/duly-scheduler/duly/internal/live/process"
	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Submission is a job as a user asks for it. Command, Dir and Env are kept
// byte for byte, and need not be UTF-8. Its slices become the daemon's.
type Submission struct {
	Name    string
	Key     string // a second submission with the same key gets the first one's job
	Command []string
	Sweep   spec.Sweep
	Dir     string   // absolute
	Env     []string // NAME=VALUE, all that the tasks inherit; of two with one name the later counts
	Export  []string // the names in Env that go also to sites away from this machine
	In, Out []string // the files that a task reads and writes, from Dir and with placeholders

	Process process.Settings // the rest of what the tasks inherit

	// Spec's Kind, Tasks, Split, Rooted, Checkpoints and InputBytes are set by the daemon. A zero
	// Deadline, Late, Confidence or Needs.CPUs takes its default.
	Spec model.JobSpec

	Token   string // the name of the one that submits it, if one does
	Notify  spec.Recipient
	OnlyNew bool // skip the tasks that were done under Name
	DryRun  bool

	After []string // the jobs that must be done first, by id or name
	Steps []Step   // which make it a pipeline

	stepEnv     []string // a step's environment, which is its pipeline's with its own variables
	envToken    *string  // who gave Env, for a run of a series that another token may have taken over
	inputsLater bool     // another job may make them
	badFiles    error    // what is wrong with In and Out, which a repeated Key makes moot
}

// Receipt answers a Submission. Nothing was queued if the job's ID is 0: it
// was a dry run, or its State is rejected, or done if no task was new.
type Receipt struct {
	Job      query.Job
	Repeated bool // the key was known, and Job is the one submitted then
	LeftOut  []model.Exclusion
	Skipped  Skipped
}

// Amendment changes an unfinished job. Nil fields stay as they are.
type Amendment struct {
	Deadline  *model.Time // Never removes it
	NotBefore *model.Time
	Takes     *model.Estimate
}

// Rerun says how a retry differs from the job's earlier attempts. Its zero value changes nothing.
type Rerun struct {
	Env    []string // NAME=VALUE, laid over the kept environment
	Export []string // the names in Env that go also to sites away from this machine

	FreshEnv bool             // Env and Process take the place of all that was kept
	Process  process.Settings // counts only with FreshEnv

	StartOver bool   // the tasks do not resume from their checkpoints
	Token     string // the name of the one that asks, if one does
}
