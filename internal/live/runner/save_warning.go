package runner

import (
	"fmt"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// firstSaveFactor times the patience for a save is how long a task that saves unasked may run without one before duly warns.
const firstSaveFactor = 10

// warnIfNeverSaved reports, once, that a task which saves unasked has not done so for long.
func (r *runner) warnIfNeverSaved(a *attempt, now time.Time) {
	s := a.saver
	ran := now.Sub(a.began)
	if s.trigger != model.SavesItself || s.count > 0 || s.missed != "" || !s.asked.IsZero() || ran/firstSaveFactor < s.patience {
		return
	}
	waited := firstSaveFactor * s.patience
	if s.folder != nil {
		r.reportMissedSave(a, s.folder.diagnose(waited))
		return
	}
	r.reportMissedSave(a, fmt.Sprintf("it has made no save in its first %s; have it save under $DULY_SAVE_DIR, in a folder whose name ends in %s", shortDuration(waited), savedSuffix))
}

// remarkIfNeverSaved has a success say that it would have lost its work in a fault, if it missed a save and made none.
func (a *attempt) remarkIfNeverSaved() {
	if s := a.saver; a.outcome == model.Done && s.count == 0 && s.missed != "" {
		a.remark("this run never saved, so a fault would have cost its work: " + s.missed)
	}
}
