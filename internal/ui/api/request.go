package api

import (
	"github.com/duly-scheduler/duly/internal/live/process"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Submission is a job as a user asks for it. What is left out takes its default.
type Submission struct {
	Command []Exact    `json:"command" minItems:"1" doc:"The program and its arguments. No shell reads them"`
	Dir     Exact      `json:"dir,omitempty" doc:"The absolute folder to run in, on the daemon's machine. Its account's home, if left out"`
	Env     []Exact    `json:"env,omitempty" doc:"NAME=VALUE, all that the tasks inherit. Over TCP they also get the HOME, PATH and the like of the daemon's account"`
	Export  []Exact    `json:"export,omitempty" doc:"The names in env that go also to sites away from this machine"`
	In      []Exact    `json:"in,omitempty" doc:"Files and folders that a task reads, from dir and with placeholders"`
	Out     []Exact    `json:"out,omitempty" doc:"Those that it writes"`
	Sweep   spec.Sweep `json:"sweep,omitzero" required:"false"`
	Name    string     `json:"name,omitempty"`
	Key     string     `json:"key,omitempty" doc:"A second submission with the same key gets the first one's job"`

	ProcessSettings

	OnlyNew bool           `json:"only_new,omitempty" doc:"Skip the tasks that were done under the name"`
	Notify  spec.Recipient `json:"notify,omitempty" doc:"A command or a webhook's URL for notices, or none. It is never shown"`

	After []string `json:"after,omitempty" doc:"The jobs that must be done first, by id or name"`
	Steps []Step   `json:"steps,omitempty" doc:"They make it a pipeline, whose command is not run, and only says where it came from"`

	Deadline  Time           `json:"deadline,omitzero" required:"false"`
	NotBefore Time           `json:"not_before,omitzero" required:"false"`
	Takes     *Estimate      `json:"takes,omitempty"`
	Timeout   float64        `json:"timeout_seconds,omitempty" minimum:"0"`
	LateRule  model.LateRule `json:"late_rule,omitempty" enum:"run,stop"`

	Confidence     float64    `json:"confidence,omitempty"`
	RequirePromise bool       `json:"require_promise,omitempty"`
	Prefer         Preference `json:"prefer,omitempty" enum:"speed,cost"`
	DryRun         bool       `json:"dry_run,omitempty" doc:"Give the verdict, and queue nothing"`

	CPUs   int              `json:"cpus,omitempty" minimum:"1"`
	Memory model.Bytes      `json:"memory_bytes,omitempty" minimum:"0"`
	GPUs   int              `json:"gpus,omitempty" minimum:"0"`
	Sites  []model.SiteName `json:"sites,omitempty"`
	Labels []string         `json:"labels,omitempty"`
	Image  string           `json:"image,omitempty" doc:"The container image that tasks run in, which keeps them to Kubernetes sites"`

	Retries         int               `json:"retries,omitempty" minimum:"0"`
	MaxFails        int               `json:"max_fails,omitempty" minimum:"0"`
	Checkpoint      model.SaveTrigger `json:"checkpoint,omitempty" example:"USR1" doc:"The signal on which a task saves, or self if it does so unasked"`
	CheckpointEvery float64           `json:"checkpoint_seconds,omitempty" minimum:"0" doc:"How often, in place of the interval that the policy chooses"`
	Once            bool              `json:"once,omitempty" doc:"Never restart a task unless its earlier attempt is known to be dead"`
	Backups         bool              `json:"backups,omitempty" doc:"Let a second copy race a task whose deadline is at risk. Not with once"`
}

// Preference says which to choose of the sites that keep a promise.
type Preference string

// The preferences.
const (
	PreferSpeed Preference = "speed"
	PreferCost  Preference = "cost"
)

// Amendment changes an unfinished job. What is left out stays as it is.
type Amendment struct {
	Deadline   Time      `json:"deadline,omitzero" required:"false"`
	NoDeadline bool      `json:"no_deadline,omitempty" doc:"Remove the deadline"`
	NotBefore  Time      `json:"not_before,omitzero" required:"false"`
	Takes      *Estimate `json:"takes,omitempty"`
}

// Retry asks for a job's failed and cancelled tasks to run again.
type Retry struct {
	Env       []Exact `json:"env,omitempty" doc:"NAME=VALUE, laid over the environment that the job had. A token may do so only to one that it gave"`
	Export    []Exact `json:"export,omitempty" doc:"The names in env that go also to sites away from this machine"`
	FreshEnv  bool    `json:"fresh_env,omitempty" doc:"Forget the job's environment, and take env, umask and process as a submission does"`
	StartOver bool    `json:"start_over,omitempty" doc:"Remove the tasks' checkpoints, so that they do not resume"`
	ProcessSettings
}

// ProcessSettings are what tasks inherit apart from variables.
type ProcessSettings struct {
	Umask   process.Umask      `json:"umask,omitempty" pattern:"^0?[0-7]{3}$" example:"022" doc:"In octal, for the tasks on every site. 077 if left out"`
	Process process.Attributes `json:"process,omitzero" required:"false" doc:"Limits and priorities of tasks on the daemon's machine. Those of an ordinary login, if left out"`
}
