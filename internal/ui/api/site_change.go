package api

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// NewSite is a site to add.
type NewSite struct {
	Name model.SiteName    `json:"name"`
	Kind spec.SiteKind     `json:"kind"`
	Keys map[string]string `json:"keys,omitempty" doc:"Further keys of sites.toml, with their values as they would be typed"`
}

// Checkup is a site, and how trying it out went.
type Checkup struct {
	Site
	Check Check `json:"check"`
}

// Check is how trying a site out went.
type Check struct {
	Result  CheckResult `json:"result" enum:"passed,queued,failed"`
	Found   *Resources  `json:"found" doc:"What the site has, whatever duly may use of it"`
	Node    *string     `json:"node" doc:"Where the test task ran"`
	Took    *float64    `json:"seconds" doc:"From asking for a worker to the test task's end"`
	Trouble *string     `json:"trouble" doc:"What is wrong, and what would help"`
}

// CheckResult says what became of a test task.
type CheckResult string

// The results of a check.
const (
	CheckPassed CheckResult = "passed"
	CheckQueued CheckResult = "queued" // a batch queue took it, and did not start it in time
	CheckFailed CheckResult = "failed"
)

// Vacating is a site, and the jobs that depend on it.
type Vacating struct {
	Site
	RunningJobs  []model.JobID `json:"running_jobs" doc:"Those with attempts there"`
	StrandedJobs []model.JobID `json:"stranded_jobs" doc:"Those with tasks to start that no other site suits"`
	Busy         bool          `json:"busy" doc:"A runner is still there, if only an idle one"`
}
