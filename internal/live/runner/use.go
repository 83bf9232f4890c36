package runner

import (
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/duly-scheduler/duly/internal/live/runner/proc"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// An attempt's use comes from two sources. The kernel gives the CPU time and the peak memory
// of each process that the runner reaps, at no cost. Only samples of its running processes
// tell what they hold together, and what it has used before it ends.

// These pace the samples. More would miss fewer brief peaks, but each lists all processes.
const (
	shortestSamplePause = 250 * time.Millisecond
	longestSamplePause  = 10 * time.Second
	samplesPerAge       = 4 // The pause is this share of an attempt's age.
	// The pause is also at least this many times as long as the last sample took, since a machine may have many processes.
	samplePausePerCost = 20
)

// useMeter is what is known of one attempt's use.
type useMeter struct {
	model.Use
	reapedCPU time.Duration // of its processes that the runner has reaped
	memory    model.Bytes   // at the last sample
	busy      bool          // At the last sample, one of its processes wanted a CPU or a disk.
	sampledAt time.Time     // of the last sample; zero before the first
	sampleAt  time.Time     // when the next sample is due
}

// addReaped takes in the kernel's account of one of the attempt's processes that has ended.
func (m *useMeter) addReaped(usage *syscall.Rusage, peaks *proc.PeakReader) {
	m.reapedCPU += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	m.note(m.reapedCPU, model.Bytes(peaks.Peak(usage)))
}

// addSample takes in a listing of the attempt's living processes.
func (m *useMeter) addSample(processes []proc.Process) {
	cpu := m.reapedCPU
	m.memory = 0
	for _, p := range processes {
		cpu += p.CPU
		if len(processes) == 1 {
			m.memory += model.Bytes(p.Resident)
		} else {
			m.memory += model.Bytes(proc.ProportionalMemory(p)) // Forked workers share most of their pages.
		}
	}
	m.note(cpu, m.memory)
	m.sampledAt = time.Now()
	m.busy = slices.ContainsFunc(processes, func(p proc.Process) bool { return p.Busy })
}

func (m *useMeter) note(cpu time.Duration, memory model.Bytes) {
	m.CPU = max(m.CPU, model.Duration(cpu.Round(time.Millisecond).Milliseconds()))
	m.PeakMemory = max(m.PeakMemory, memory)
}

// sampleUse measures and reports the running attempts whose sample is due, with one listing for all.
func (r *runner) sampleUse() {
	now := time.Now()
	if !slices.ContainsFunc(r.running, func(a *attempt) bool { return !now.Before(a.use.sampleAt) }) {
		return
	}
	processes := r.processesByAttempt()
	// An attempt whose sample is nearly due is taken along, so that long ones come to share their listings.
	var sampled []*attempt
	for _, a := range r.running {
		nearlyDue := a != r.memory.probe && a.use.sampleAt.Sub(now) <= samplePause(now.Sub(a.began))/2
		if nearlyDue || !now.Before(a.use.sampleAt) {
			a.use.addSample(processes[a])
			r.memory.update(a)
			a.sampleQuiet(now)
			sampled = append(sampled, a)
		}
	}
	leastPause := min(samplePausePerCost*time.Since(now), longestSamplePause)
	for _, a := range sampled {
		a.use.sampleAt = now.Add(max(samplePause(now.Sub(a.began)), leastPause))
		if proc.CanSample && !r.unwritable {
			r.journal.Add(spool.Report{Kind: spool.Sampled, Attempt: a.id, Use: new(a.use.Use), Quiet: a.quiet.length})
		}
	}
	r.firstSampleAfter = now.Add(leastPause)
}

func samplePause(age time.Duration) time.Duration {
	return min(max(age/samplesPerAge, shortestSamplePause), longestSamplePause)
}

// firstSampleAt returns when to sample an attempt that starts now.
func (r *runner) firstSampleAt() time.Time {
	return time.Now().Add(max(shortestSamplePause, time.Until(r.firstSampleAfter)))
}

// processesByAttempt lists the living processes of all running attempts.
func (r *runner) processesByAttempt() map[*attempt][]proc.Process {
	children := map[int][]proc.Process{}
	for _, p := range proc.All() {
		children[p.Parent] = append(children[p.Parent], p)
	}
	processes := map[*attempt][]proc.Process{}
	for _, child := range children[os.Getpid()] {
		a := r.owner(child.PID)
		if a == nil {
			continue
		}
		tree := []proc.Process{child}
		for i := 0; i < len(tree); i++ {
			tree = append(tree, children[tree[i].PID]...)
		}
		processes[a] = append(processes[a], tree...)
	}
	return processes
}
