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

	"github.com/duly-scheduler/duly/internal/spec"
)

// Attributes are a process's limits and priorities, with the means to read and adopt them on this machine.
type Attributes spec.Attributes

// usualLimits are the least soft limits for a submitter who gives none, as far as the hard ones allow.
var usualLimits = map[string]spec.Amount{
	"as": spec.Unlimited, "cpu": spec.Unlimited, "data": spec.Unlimited, "fsize": spec.Unlimited, "nproc": spec.Unlimited, "nofile": 1024, "stack": 8 << 20,
}

// Own returns the attributes that a child of this process inherits.
var Own = sync.OnceValue(read)

func read() Attributes {
	groups, _ := syscall.Getgroups() // it fails only for want of room, which it makes itself
	slices.Sort(groups)
	a := Attributes{Limits: map[string]spec.Limit{}, Groups: append([]int{os.Getegid()}, groups...)}
	for name, resource := range resources {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) == nil {
			a.Limits[name] = spec.Limit{Soft: spec.Amount(limit.Cur), Hard: spec.Amount(limit.Max)}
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
		if limit.Hard.Less(limit.Soft) {
			return fmt.Errorf("the soft limit on %s is above its hard limit; lower it", name)
		}
	}
	return nil
}

// completed fills in the limits and groups that a leaves out.
func (a Attributes) completed() Attributes {
	limits := maps.Clone(Own().Limits)
	for name, limit := range limits {
		if usual := usualLimits[name]; limit.Soft.Less(usual) {
			limits[name] = spec.Limit{Soft: usual, Hard: limit.Hard}.Within(limit.Hard)
		}
	}
	maps.Copy(limits, a.Limits)
	a.Limits = limits
	if len(a.Groups) == 0 {
		a.Groups = Own().Groups
	}
	return a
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
		if limit := a.Limits[name]; setLimit(resource, limit) != nil {
			_ = setLimit(resource, limit.Within(Own().Limits[name].Hard))
		}
	}
}

func setLimit(resource int, l spec.Limit) error {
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
