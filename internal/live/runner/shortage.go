package runner

import (
	"errors"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Programs that run out of memory or disk exit with any code, so the runner
// names the cause from the kernel's count of its kills and from the end of their stderr.

// A shortage is what a task ran out of, as it is told to the user.
type shortage string

const (
	ofMemory shortage = "out of memory"
	ofDisk   shortage = "disk full"
	ofQuota  shortage = "disk quota full"
)

// shortageMessages are what the C library, Python, C++, Java, Go, Rust, R and CUDA say, in lower case.
var shortageMessages = []struct {
	shortage
	words []string
}{
	{ofDisk, []string{"no space left on device"}},
	{ofQuota, []string{"disk quota exceeded", "disc quota exceeded"}},
	{ofMemory, []string{
		"out of memory", "memoryerror", "std::bad_alloc", "cannot allocate memory", "cannot allocate vector", "memory exhausted", "memory allocation of",
	}},
}

// How much of the end of stderr is read. Earlier lines may be warnings that the task got over.
const (
	lastBytes = 2048
	lastLines = 5
)

// shortageIn returns what the end of a text says has run out, or "".
func shortageIn(text string) shortage {
	lines := strings.Split(strings.TrimSpace(strings.ToLower(text)), "\n")
	text = strings.Join(lines[max(0, len(lines)-lastLines):], "\n")
	for _, sign := range shortageMessages {
		if slices.ContainsFunc(sign.words, func(words string) bool { return strings.Contains(text, words) }) {
			return sign.shortage
		}
	}
	return ""
}

// killedForMemory reports whether an attempt failed because the kernel killed it for want of memory.
func (r *runner) killedForMemory(a *attempt) bool {
	return a.outcome == model.Failed && a.status != nil && r.memoryKills.explains(*a.status, a.began, time.Now())
}

// nameShortage says in a failed attempt's report what it ran out of, if it did. Its output must be finished.
func (r *runner) nameShortage(a *attempt, report *spool.Report) {
	if a.outcome != model.Failed || a.status == nil {
		return
	}
	var short shortage
	for _, c := range a.output {
		if errors.Is(c.err, syscall.ENOSPC) {
			short = ofDisk // The end of its stderr could not be written.
		} else if c.stream == spool.Stderr && short == "" {
			tail, _ := c.log.Log.Read(max(0, c.size-lastBytes)) // without it, the cause goes unnamed
			short = shortageIn(string(tail.Data))
		}
	}
	if report.MemoryKill {
		short = ofMemory
	}
	if short == ofMemory {
		report.Exit.HitLimit = true
	}
	if short != "" {
		report.Exit.Message = strings.TrimSuffix(string(short)+" on site "+string(r.Site)+": "+report.Exit.Message, ": ")
	}
}

// memoryKillCounter knows when the kernel last killed a process for want of memory,
// on the machine or in a cgroup. It cannot know which.
type memoryKillCounter struct {
	read     func() int
	count    int
	updated  time.Time
	lastKill time.Time
}

// killWindow is how long after such a kill a task's end is put down to it. A large process is slow to go.
const killWindow = 30 * time.Second

// refresh keeps the count fresh, at little cost to a stream of short tasks.
func (k *memoryKillCounter) refresh(now time.Time) {
	if now.Sub(k.updated) >= busyPoll {
		k.update(now)
	}
}

func (k *memoryKillCounter) update(now time.Time) {
	count := k.read()
	if count > k.count && !k.updated.IsZero() {
		k.lastKill = now
	}
	k.count, k.updated = count, now
}

// explains reports whether such a kill ended a process, or the child that a shell speaks of.
func (k *memoryKillCounter) explains(status syscall.WaitStatus, began, now time.Time) bool {
	const shellOffset = 128
	if status.Signal() != syscall.SIGKILL && status.ExitStatus() != shellOffset+int(syscall.SIGKILL) {
		return false
	}
	k.update(now)
	return k.lastKill.After(began) && now.Sub(k.lastKill) < killWindow
}
