package spec

import "strconv"

// ProcessSettings are what tasks inherit from their submitter, apart from variables.
type ProcessSettings struct {
	Umask   string     `json:"umask,omitempty" pattern:"^0?[0-7]{3}$" example:"022" doc:"In octal, for the tasks on every site. 077 if left out"`
	Process Attributes `json:"process,omitzero" required:"false" doc:"Limits and priorities of tasks on the daemon's machine. Those of an ordinary login, if left out"`
}

// Attributes are the settings of a process that have a meaning on one machine
// only. The zero value stands for a process that nobody has restricted.
type Attributes struct {
	Limits map[string]Limit `json:"limits,omitempty" doc:"Resource limits by the names that prlimit gives them, such as nofile, stack, core and as"`
	Nice   int              `json:"nice,omitempty" minimum:"-20" maximum:"20"`
	Groups []int            `json:"groups,omitempty" doc:"The group that owns new files, and then the others"`

	// Only Linux has the rest.
	CPUs              []int `json:"cpus,omitempty" doc:"The CPU affinity. All CPUs, if left out"`
	IOPriority        int   `json:"io_priority,omitempty" doc:"As ioprio_get returns it"`
	Scheduler         int   `json:"scheduler,omitempty" doc:"The policy, as sched_getscheduler returns it"`
	SchedulerPriority int   `json:"scheduler_priority,omitempty"`
	OOMScoreAdj       int   `json:"oom_score_adj,omitempty" minimum:"-1000" maximum:"1000"`
	Personality       int   `json:"personality,omitempty"`
	NoNewPrivileges   bool  `json:"no_new_privileges,omitempty"`
}

// Limit is one resource limit.
type Limit struct {
	Soft Amount `json:"soft" doc:"-1 is unlimited"`
	Hard Amount `json:"hard"`
}

// Within returns the nearest limit under another hard limit.
func (l Limit) Within(hard Amount) Limit {
	if hard.Less(l.Soft) {
		l.Soft = hard
	}
	l.Hard = hard
	return l
}

// Amount is a limit's value, in the kernel's unit for that resource.
type Amount int64

// Unlimited is more than any other Amount.
const Unlimited Amount = -1

// Less reports whether a allows less than b.
func (a Amount) Less(b Amount) bool { return uint64(a) < uint64(b) }

func (a Amount) String() string {
	if a == Unlimited {
		return "unlimited"
	}
	return strconv.FormatInt(int64(a), 10)
}
