package runner

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/mem"

	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Nothing limits memory on a host, so its runner starts no task for which it sees too little
// left. It knows sooner than the daemon what tasks use, and it alone knows what other programs do.

var (
	errSiteMemory = errors.New("the running tasks use too much of the site's memory")
	errHostMemory = errors.New("its machine is short of memory")
)

// A job's first task is a probe if no memory is booked for it. The job's other tasks wait
// until the probe has ended, or its memory has stopped growing.
const (
	// probePause lies between two samples of a probe. A shorter one would start the other
	// tasks sooner, and more often take a pause in a program's start for the end of its growth.
	probePause = 100 * time.Millisecond
	// longestProbe is the most that a job loses whose tasks keep growing.
	longestProbe = 10 * time.Second
	// leastGrowth is what a probe must gain to count as growing.
	leastGrowth model.Bytes = 1 << 20
	// steadyWork is the CPU time that a busy probe must spend without growing. Time on the
	// clock would not do: on a loaded machine, Python starts too slowly to grow between two samples.
	steadyWork = 200 * model.Millisecond
)

// growth follows a probe's samples.
type growth struct {
	sampled bool
	memory  model.Bytes    // when it last grew
	grewAt  model.Duration // its CPU time then
	lastCPU model.Duration // at the last sample
}

// hasStopped takes in a sample, and reports whether the probe has rested or worked for a while without growing.
func (g *growth) hasStopped(use *useMeter) bool {
	rested := !use.busy && use.CPU == g.lastCPU
	g.lastCPU = use.CPU
	if !g.sampled || use.memory >= g.memory+leastGrowth {
		g.sampled, g.memory, g.grewAt = true, use.memory, use.CPU
		return false
	}
	return rested || use.CPU-g.grewAt >= steadyWork
}

// A host is short of memory when less than a reserve is available, which is a share of all that it has.
const (
	reserveShare               = 50 // one part in so many
	largestReserve model.Bytes = 256 << 20
	// hostReadPause is for how long a reading of the host's memory holds, so that short tasks do not pay for one each.
	hostReadPause = 250 * time.Millisecond
)

// spareJobs is how many jobs without a running attempt the guard may remember.
const spareJobs = 256

// memoryGuard knows what the jobs at this runner use, and what its host has left.
type memoryGuard struct {
	peaks  map[model.JobID]model.Bytes // of each job that has had an attempt here
	probe  *attempt                    // nil unless one is growing
	growth growth                      // of the probe

	readHost  func() model.Bytes
	hostSpare model.Bytes
	hostRead  time.Time
}

func newMemoryGuard() memoryGuard {
	return memoryGuard{peaks: map[model.JobID]model.Bytes{}, readHost: spareHostMemory}
}

// spareHostMemory returns what this machine has available beyond its reserve. It may be negative.
func spareHostMemory() model.Bytes {
	host, err := mem.VirtualMemory()
	if err != nil {
		return model.AnyMemory
	}
	return model.Bytes(host.Available) - min(model.Bytes(host.Total)/reserveShare, largestReserve)
}

// expected returns what a task of a job will use, given what is booked for it.
func (g *memoryGuard) expected(job model.JobID, booked model.Resources) model.Bytes {
	if peak := g.peaks[job]; peak >= model.LeastBookedMemory {
		return max(booked.Memory, peak)
	}
	return booked.Memory
}

// checkMemory says why there is too little memory to start an order now, if there is. With no
// task running, only the host's reserve counts, since a task that expects more would never start.
func (r *runner) checkMemory(order *spool.Order) error {
	if r.Allocation {
		return nil // The cluster has set this worker's memory aside.
	}
	g := &r.memory
	var wanted, held model.Bytes
	if len(r.running) > 0 {
		wanted = g.expected(order.Job, order.Needs)
	}
	for _, a := range r.running {
		held += g.expected(a.job, a.needs)
	}
	if r.Size.Memory > 0 && held+wanted > r.Size.Memory {
		return errSiteMemory
	}
	if time.Since(g.hostRead) >= hostReadPause {
		g.hostSpare, g.hostRead = g.readHost(), time.Now()
	}
	if wanted > g.hostSpare {
		return errHostMemory
	}
	return nil
}

// awaitsProbe reports whether an order is to wait until more is known of its job's memory.
func (g *memoryGuard) awaitsProbe(order *spool.Order) bool {
	return g.probe != nil && g.probe.job == order.Job && order.Needs.Memory == 0
}

// watchMemory takes note of an attempt that has started, and makes it the probe if its job is new here.
func (r *runner) watchMemory(a *attempt) {
	g := &r.memory
	if _, known := g.peaks[a.job]; known || r.Allocation {
		return
	}
	if len(g.peaks) > len(r.running)+spareJobs {
		maps.DeleteFunc(g.peaks, func(job model.JobID, _ model.Bytes) bool {
			return !slices.ContainsFunc(r.running, func(other *attempt) bool { return other.job == job })
		})
	}
	g.peaks[a.job] = 0
	if a.needs.Memory == 0 {
		g.probe, g.growth = a, growth{}
	}
}

// hurryProbe has the probe sampled soon, since an order waits for it.
func (g *memoryGuard) hurryProbe() {
	use := &g.probe.use
	if use.sampledAt.IsZero() {
		use.sampleAt = g.probe.began.Add(probePause)
	} else {
		use.sampleAt = use.sampledAt.Add(probePause)
	}
}

// update takes in an attempt that has just been sampled, or has ended.
func (g *memoryGuard) update(a *attempt) {
	if peak, known := g.peaks[a.job]; known {
		g.peaks[a.job] = max(peak, a.use.PeakMemory)
	}
	if g.probe != a {
		return
	}
	stopped := g.growth.hasStopped(&a.use)
	if stopped || !a.exited.IsZero() || time.Since(a.began) >= longestProbe {
		g.probe = nil
	}
}
