package text

import (
	"fmt"
	"time"

	"github.com/duly-scheduler/duly/internal/ui/api"
)

// State gives a job's state as far as it matters to a user. A job is called paused only if none of its tasks works.
func State(job api.Job) string {
	switch {
	case job.Stopping:
		return "stopping"
	case job.Pause != nil && (job.Pause.ByHand || job.Pause.Tasks >= job.Tasks.Running):
		return "paused"
	default:
		return string(job.State)
	}
}

// Outcome gives an attempt's outcome, or says that it is paused.
func Outcome(attempt api.Attempt) string {
	if attempt.Pause != nil {
		return "paused"
	}
	return string(attempt.Outcome)
}

// JobPause says what is paused of a job, for whom and until when, or is "".
func JobPause(job api.Job, now time.Time) string {
	switch {
	case job.Pause == nil || job.Stopping:
		return ""
	case job.Pause.ByHand:
		return fmt.Sprintf("by hand, until `duly resume %d`", *job.ID)
	case job.Tasks.Total > 1:
		return Count(job.Pause.Tasks, "task") + " " + Pause(job.Pause.Pause, now)
	default:
		return Pause(job.Pause.Pause, now)
	}
}

// PauseNote is JobPause for a place that has no label, as in "paused for job 8, until about 17:05".
func PauseNote(job api.Job, now time.Time) string {
	switch {
	case job.Pause == nil || job.Stopping:
		return ""
	case job.Pause.ByHand:
		return "paused by hand"
	case job.Tasks.Total > 1:
		return fmt.Sprint(job.Pause.Tasks, " paused ", Pause(job.Pause.Pause, now))
	default:
		return "paused " + Pause(job.Pause.Pause, now)
	}
}

// Pause says for whom an attempt is paused, and until when.
func Pause(pause api.Pause, now time.Time) string {
	if pause.For == nil {
		return "by hand"
	}
	forJob := fmt.Sprint("for job ", *pause.For)
	if !pause.Until.After(now) {
		return forJob
	}
	return forJob + ", until about " + Clock(pause.Until.Time, now)
}

// AttemptPauses describes the pause that an attempt is in, and else says how long it was paused in all, or is "".
func AttemptPauses(attempt api.Attempt, now time.Time) string {
	switch {
	case attempt.Pause != nil:
		return Pause(*attempt.Pause, now)
	case attempt.PausedSeconds > 0:
		return "was paused for " + Seconds(attempt.PausedSeconds)
	default:
		return ""
	}
}
