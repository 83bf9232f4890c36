// Package workload reads what the simulator replays: logs of jobs in SWF, GWF,
// sacct or CSV form, and the outages and background load of sites.
package workload

import "github.com/duly-scheduler/duly/internal/sched/model"

// Workload is a log of jobs.
type Workload struct {
	// Rows are in order of submission, ties in file order. The tasks of one job
	// are adjacent and share its Submit, and a job follows those it comes after.
	Rows    []Row
	Skipped []Skipped
	Format  string // as people call it: "SWF", "sacct JSON"
	CPUs    int    // the size of the machine, if the log states it

	// HasPipelines says that rows may name a pipeline. Those of one are adjacent too, and share its Submit.
	HasPipelines bool
}

// Row is one task. Logs run to millions of rows, so what few have is in More.
type Row struct {
	ID        string
	User      string
	Name      string
	Submit    model.Time
	NotBefore model.Time // Submit, or later
	Deadline  model.Time // Never if there is none
	Runtime   model.Duration
	Estimate  model.Duration // 0 if there is none
	CPUs      int
	More      *More // nil if all of it is zero
}

// More is the rest of a Row.
type More struct {
	Job            string // rows that share it are the tasks of one job
	Pipeline       string // jobs that share it are the steps of one pipeline
	After          []int  // the index of the first row of each job that must be done first
	Memory         model.Bytes
	GPUs           int
	InputBytes     model.Bytes
	OutputBytes    model.Bytes
	Checkpoints    bool
	CheckpointCost model.Duration
	Backups        bool
	NoPause        bool
}

// Extra returns the row's More, which may be zero.
func (r *Row) Extra() More {
	if r.More == nil {
		return More{}
	}
	return *r.More
}

// Skipped counts the rows that could not be used for one reason.
type Skipped struct {
	Reason string // reads after a count of rows: "without a run time"
	Rows   int
	First  string // where the first one is: "line 12"
}

// Outage is a span in which a site is down.
type Outage struct {
	Site       model.SiteName
	Start, End model.Time
}

// Load is a span in which other people's work takes a share of a site's CPUs.
type Load struct {
	Site       model.SiteName
	Start, End model.Time
	Share      float64 // from 0 to below 1
}
