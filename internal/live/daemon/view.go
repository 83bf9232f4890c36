package daemon

import (
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Job is a job at one moment. Like every view it shares nothing that the
// daemon changes. Times that are not known, or have not come, are model.Never.
type Job struct {
	ID      model.JobID
	Name    string
	Command []string // with its placeholders
	Dir     string
	In, Out []string // likewise
	Spec    model.JobSpec
	Token   string // the name of the one that submitted it, if one did

	State     model.JobState
	Ending    model.JobState // the state it takes once its attempts have stopped, if it is stopping
	Standing  model.Standing
	Submitted model.Time
	Started   model.Time
	Finished  model.Time // Never until it is over

	Verdict model.Verdict
	Outlook model.Outlook // model.NoOutlook once it is over
	Tasks   model.TaskCounts

	CopyTrouble string // what the outputs of one of its tasks wait for at home, if anything

	Revision Revision
}

// Revision marks one state of a job, for Wait. Only equality has a meaning,
// and no unfinished job has the revision 0.
type Revision int64

// JobList is some jobs, newest first, out of Total.
type JobList struct {
	Jobs  []Job
	Total int
}

// Attempt is one run of a task that has started, or has failed to.
type Attempt struct {
	ID         model.AttemptID
	Job        model.JobID
	Step       string // the name of that job, where it was asked for through its pipeline
	Task       model.TaskNumber
	Params     []spec.Param
	Try        int
	Site       model.SiteName
	Start, End model.Time
	Outcome    model.Outcome
	Exit       model.Exit
	SaveLog    model.SaveLog
}

// AttemptList is some attempts, by task and then oldest first, out of Total.
type AttemptList struct {
	Attempts []Attempt
	Total    int
	TaskOver bool // they are those of one task, which is done or has failed
}

// LogChunk is a piece of an attempt's output.
type LogChunk struct {
	Data []byte
	Next int64 // the offset to read from next
	Done bool  // the attempt has ended, and nothing follows Data

	Trouble string // why a running attempt's site cannot be read just now, if it cannot
}

// Failures is a job's failed tasks by error, the largest group first.
type Failures struct {
	Groups []FailureGroup
	Total  int // failed tasks in all

	Remarks  []Remark // the messages of tasks that succeeded
	Remarked int      // tasks that have one
}

// Remark is a message with which some tasks succeeded.
type Remark = store.Remark

// FailureGroup is the tasks whose last attempts failed in the same way.
type FailureGroup struct {
	Exit     model.Exit // of its first task
	Line     string     // the last line of its first task's stderr
	Count    int
	Attempts []Attempt // the last one of each task; fewer than Count if a limit was given
}

// Plan is what runs now and what is expected to.
type Plan struct {
	Now      model.Time
	Sites    []Site
	Running  []Run
	Bookings []Booking
	Jobs     []Job // all that are unfinished, oldest first
}

// Run is an attempt that holds capacity.
type Run struct {
	Job   model.JobID
	Task  model.TaskNumber
	Site  model.SiteName
	Needs model.Resources
	Start model.Time
	Due   model.Time // when it was expected to end, which may have passed
}

// Booking is capacity set aside for some of a job's tasks.
type Booking struct {
	Job        model.JobID
	Site       model.SiteName
	Needs      model.Resources // of all Width tasks together
	Start, End model.Time
	Width      int // tasks that run side by side
	Tasks      int // in all
}

// Site is a site at one moment.
type Site struct {
	model.SiteSpec
	Kind    spec.SiteKind
	State   model.SiteState
	Since   model.Time
	Used    model.Resources
	Running int // attempts that hold capacity
	Record  model.SiteRecord
	Opinion model.PolicyStats
	Trouble string // why it is out of touch, if it is

	Host, SSHConfig string // as in its entry
}

// Status describes the daemon itself.
type Status struct {
	PID     int
	Version string
	Since   model.Time
	Policy  string
	Problem string // why the configuration files are not in force, if they are not

	WaitingJobs, RunningJobs int
	RunningTasks             int
	Sites                    int
}
