package link

import (
	"strings"

	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// resumeWithin is how long a program is taken to need to load its checkpoint. A later failure has another cause.
const resumeWithin = 5 * model.Minute

// fallBack has a task with a checkpoint folder start again from its older checkpoint, at no cost to
// its retries, if it exited with an error as soon as it had resumed. The caller holds Link.mu.
func (w *worker) fallBack(t *tracked, ended *core.Ended) {
	if !t.mayFallBack || t.stopping || ended.Exit.Code == nil || ended.Final || ended.MemoryKill || ended.End.Sub(ended.Start) > resumeWithin {
		return
	}
	fellBack, err := t.files.Checkpoints.FallBack(ended.Attempt)
	if err != nil {
		w.log.Warn("cannot go back to an older checkpoint", "error", err)
	}
	if fellBack {
		const why = "it failed as soon as it had resumed, so it starts again from the save before"
		ended.Outcome = model.Moved
		ended.Exit.Message = strings.TrimPrefix(ended.Exit.Message+"; "+why, "; ")
	}
}
