package process

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
)

// Attributes are the settings that have a meaning on one machine only. The zero
// value stands for a process that nobody has restricted.
type Attributes struct {
	Limits map[string]Limit `json:"limits,omitempty" doc:"Resource limits by the names that prlimit gives them, such as nofile, stack, core and as"`
	Nice   int              `json:"nice,omitempty" minimum:"-20" maximum:"20"`
	Groups []int            `json:"groups,omitempty" doc:"The group that owns new files, and then the others"`

	// The rest are Linux's.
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

// Amount is a limit's value, in the kernel's unit for that resource.
type Amount int64

const unlimited Amount = -1

func (a Amount) less(b Amount) bool { return uint64(a) < uint64(b) }

func (a Amount) String() string {
	if a == unlimited {
		return "unlimited"
	}
	return strconv.FormatInt(int64(a), 10)
}

// usualLimits are the least soft limits for a submitter who gives none, as far as the hard ones allow.
var usualLimits = map[string]Amount{
	"as": unlimited, "cpu": unlimited, "data": unlimited, "fsize": unlimited, "nproc": unlimited, "nofile": 1024, "stack": 8 << 20,
}

// Own returns the attributes that a child of this process inherits.
var Own = sync.OnceValue(read)

func read() Attributes {
	groups, _ := syscall.Getgroups() // it fails only for want of room, which it makes itself
	slices.Sort(groups)
	a := Attributes{Limits: map[string]Limit{}, Groups: append([]int{os.Getegid()}, groups...)}
	for name, resource := range resources {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) == nil {
			a.Limits[name] = Limit{Soft: Amount(limit.Cur), Hard: Amount(limit.Max)}
		}
	}
	a.readPlatform()
	return a
}

// Check refuses a limit that this machine does not have.
func (a Attributes) Check() error {
	for name, limit := range a.Limits {
		if _, known := resources[name]; !known {
			return fmt.Errorf("there is no limit called %.40q; the limits are %q", name, slices.Sorted(maps.Keys(resources)))
		}
		if limit.Hard.less(limit.Soft) {
			return fmt.Errorf("the soft limit on %s is above its hard limit; lower it", name)
		}
	}
	return nil
}

// completed fills in the limits and groups that a leaves out.
func (a Attributes) completed() Attributes {
	limits := maps.Clone(Own().Limits)
	for name, limit := range limits {
		if usual := usualLimits[name]; limit.Soft.less(usual) {
			limits[name] = Limit{Soft: usual, Hard: limit.Hard}.within(limit.Hard)
		}
	}
	maps.Copy(limits, a.Limits)
	a.Limits = limits
	if len(a.Groups) == 0 {
		a.Groups = Own().Groups
	}
	return a
}

// within returns the nearest limit under another hard limit.
func (l Limit) within(hard Amount) Limit {
	if hard.less(l.Soft) {
		l.Soft = hard
	}
	l.Hard = hard
	return l
}

// adopt gives the calling thread the attributes, as far as the kernel allows.
// Errors are dropped, since what counts is what read returns afterwards.
func (a Attributes) adopt() {
	a.adoptPlatform()
	_ = syscall.Setpriority(syscall.PRIO_PROCESS, 0, a.Nice)
	if !slices.Equal(a.Groups, Own().Groups) {
		_ = syscall.Setgroups(a.Groups[1:])
		_ = syscall.Setgid(a.Groups[0])
	}
	for name, resource := range resources {
		if limit := a.Limits[name]; limit.set(resource) != nil {
			_ = limit.within(Own().Limits[name].Hard).set(resource)
		}
	}
}

func (l Limit) set(resource int) error {
	return syscall.Setrlimit(resource, &syscall.Rlimit{Cur: uint64(l.Soft), Max: uint64(l.Hard)})
}

// serviceOOMScoreAdj is what systemd gives all of a user's services. It is not worth a word at each submission.
const serviceOOMScoreAdj = 200

// unmet says in words how got falls short of a.
func (a Attributes) unmet(got Attributes) (unmet []string) {
	compare := func(what string, got, wanted fmt.Stringer) {
		if got.String() != wanted.String() {
			unmet = append(unmet, fmt.Sprintf("%s is %s, not %s", what, got, wanted))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.Limits)) {
		compare("the limit on "+name, got.Limits[name].Soft, a.Limits[name].Soft)
	}
	compare("niceness", numbers{got.Nice}, numbers{a.Nice})
	compare("the list of groups", numbers(got.Groups), numbers(a.Groups))
	if len(a.CPUs) > 0 {
		compare("CPU affinity", numbers(got.CPUs), numbers(a.CPUs))
	}
	compare("the scheduling policy", numbers{got.Scheduler}, numbers{a.Scheduler})
	if a.IOPriority != 0 { // some kernels report the default as another number
		compare("I/O priority", numbers{got.IOPriority}, numbers{a.IOPriority})
	}
	if got.OOMScoreAdj > serviceOOMScoreAdj {
		compare("oom_score_adj", numbers{got.OOMScoreAdj}, numbers{a.OOMScoreAdj})
	}
	if got.NoNewPrivileges && !a.NoNewPrivileges {
		unmet = append(unmet, "programs such as sudo cannot gain privileges")
	}
	return unmet
}

// numbers prints as a list with commas.
type numbers []int

func (n numbers) String() string {
	var text []byte
	for i, number := range n {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(text, int64(number), 10)
	}
	return cmp.Or(string(text), "none")
}
