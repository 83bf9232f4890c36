package link

import (
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Pause frees an attempt's CPUs for other orders, until Resume. Unless the pause is by
// hand, the attempt still runs when those CPUs would idle, and for a moment every few seconds.
func (l *Link) Pause(w *model.Worker, attempt model.AttemptID, byHand bool) {
	state := spool.PausedForOthers
	if byHand {
		state = spool.PausedByHand
	}
	l.changePause(w, spool.PauseChange{Attempt: attempt, State: state})
}

// Resume gives a paused attempt its CPUs back.
func (l *Link) Resume(w *model.Worker, attempt model.AttemptID) {
	l.changePause(w, spool.PauseChange{Attempt: attempt, State: spool.NotPaused})
}

func (l *Link) changePause(w *model.Worker, change spool.PauseChange) {
	l.updateWorker(w, false, func(to *worker) { to.outbox.Pauses = append(to.outbox.Pauses, change) })
}
