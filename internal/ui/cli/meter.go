package cli

import (
	"fmt"
	"strings"
	"time"

	pretty "github.com/jedib0t/go-pretty/v6/text"

	"github.com/duly-scheduler/duly/internal/live/backoff"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

const (
	barWidth  = 20
	clearLine = "\r\x1b[K"

	// Plain lines come ever more rarely, so that a long job does not fill a log.
	firstPause   = time.Second
	longestPause = 5 * time.Minute
)

// meter shows a job's progress: as a bar on a terminal, else as occasional lines.
type meter struct {
	out     *output
	pause   backoff.Backoff
	next    time.Time
	printed api.TaskCounts
	paused  bool   // whether the job was paused in the last plain line
	alarm   string // the last warning, which is not repeated
	copying string // likewise, what its outputs wait for
}

func newMeter(out *output, now time.Time) *meter {
	m := &meter{out: out, pause: backoff.Backoff{First: firstPause, Max: longestPause}}
	m.next = now.Add(m.pause.Next())
	return m
}

func (m *meter) show(job api.Job, now time.Time) {
	if alarm := alarmFor(job); alarm != "" && alarm != m.alarm {
		m.alarm = alarm
		m.clear()
		alarm = text.Joined(": ", alarm, text.Printable(orZero(job.Outlook.Reason)))
		m.out.printf("%s\n", m.out.paint(bad, fmt.Sprintf("Job %d %s.", *job.ID, alarm)))
	}
	if trouble := text.CopyTrouble(job); trouble != "" && trouble != m.copying {
		m.copying = trouble
		m.clear()
		m.out.printf("%s\n", m.out.paint(bad, fmt.Sprintf("Job %d: %s.", *job.ID, trouble)))
	}
	line := text.Joined("; ", text.Tally(job.Tasks), text.PauseNote(job, now), deadlineStatus(m.out, job, now), expectation(job, now))
	switch {
	case m.out.terminal:
		m.out.printf("%s%s", clearLine, m.out.fit(m.bar(job.Tasks)+" "+line))
	case (job.Tasks != m.printed || job.Paused != m.paused) && !now.Before(m.next):
		m.out.printf("Job %d: %s\n", *job.ID, line)
		m.printed = job.Tasks
		m.paused = job.Paused
		m.next = now.Add(m.pause.Next())
	}
}

func (m *meter) clear() {
	if m.out.terminal {
		m.out.printf(clearLine)
	}
}

func (m *meter) bar(tasks api.TaskCounts) string {
	var bar strings.Builder
	filled, counted := 0, 0
	fill := func(count int, tone pretty.Color, cell string) {
		counted += count
		upTo := barWidth * counted / tasks.Total
		bar.WriteString(m.out.paint(tone, strings.Repeat(cell, upTo-filled)))
		filled = upTo
	}
	fill(tasks.Done, good, "█")
	fill(tasks.Failed, bad, "▓")
	fill(tasks.Running, warningColour, "▒")
	fill(tasks.Total-counted, faint, "░")
	return bar.String()
}

func alarmFor(job api.Job) string {
	switch {
	case job.Stopping:
		return ""
	case job.Late:
		return "has passed its deadline"
	case orZero(job.Outlook.Cause) == model.Paused: // The progress line says so.
		return ""
	case job.Deadline.Known() && orZero(job.Outlook.Cause).Blocks():
		return "cannot be done"
	case job.Outlook.StalledTask != nil && !job.Deadline.Known():
		return "is held up"
	case job.Outlook.StalledTask != nil, job.Promised && job.Outlook.AtRisk:
		return "is at risk"
	default:
		return ""
	}
}

func expectation(job api.Job, now time.Time) string {
	switch {
	case job.Stopping:
		return "stopping"
	case job.NotBefore.After(now):
		return "starts " + text.Relative(job.NotBefore.Time, now)
	case job.Outlook.Expect.After(now):
		return "about " + text.Roughly(max(job.Outlook.Expect.Sub(now), time.Second)) + " left"
	default:
		return ""
	}
}
