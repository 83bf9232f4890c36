package query

import "github.com/duly-scheduler/duly/internal/sched/model"

// JobPause sums up the pauses of a job, or of a pipeline's steps.
type JobPause struct {
	ByHand bool
	Tasks  int          // The running tasks that are paused.
	Last   *model.Pause // The pause that is expected to end last, or nil if no task is paused.
}

func pauseOf(job *model.Job) JobPause {
	pause := JobPause{ByHand: job.PausedByUser}
	for _, part := range append(job.OpenSteps(), job) {
		for _, attempt := range part.Attempts {
			if attempt.Pause == nil {
				continue
			}
			pause.Tasks++
			if pause.Last == nil || attempt.Pause.Until > pause.Last.Until {
				pause.Last = new(*attempt.Pause)
			}
		}
	}
	return pause
}
