package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/kept"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// answerTimeout is how long a request about kept files may go unanswered
// while that holds up the release of a worker.
const answerTimeout = 2 * time.Minute

// Kept returns the record of the files that attempts have left at their sites.
func (l *Link) Kept() *kept.Index { return l.kept }

// leftover is the folder of an attempt that has ended. Nothing in it is touched until that end is durable.
type leftover struct {
	attempt   model.AttemptID
	job       model.JobID // 0 if it is not known
	delivered []string    // the paths that came home
	inspected func()      // ends the wait of those who ask what it holds
}

func unknownLeftover(id model.AttemptID) *leftover {
	return &leftover{attempt: id, inspected: func() {}}
}

// noteLeftover records that an attempt which ran on copied inputs has left a folder. It comes before the attempt's end
// is delivered. The caller holds Link.mu.
func (w *worker) noteLeftover(t *tracked, delivered bool) {
	id := t.files.Attempt
	if w.leftovers[id] != nil {
		return
	}
	r := &leftover{attempt: id, job: t.task.job, inspected: sync.OnceFunc(w.link.kept.Expect(t.task.job, id))}
	switch {
	case delivered && len(t.files.Out) == 0:
		r.delivered = []string{"."} // With no outputs declared, all that it wrote came home.
	case delivered:
		r.delivered = t.files.Out
	}
	w.leftovers[id] = r
}

// keepEnded keeps or removes the folders of ended attempts while their worker is still there.
// It holds up the worker's release, so it stops at the first request that goes unanswered.
func (w *worker) keepEnded() {
	w.link.mu.Lock()
	leftovers := maps.Clone(w.leftovers)
	w.link.mu.Unlock()
	answers := true
	for _, id := range slices.Sorted(maps.Keys(leftovers)) {
		// When the link is closed, an end may not be durable yet.
		answers = answers && w.link.ctx.Err() == nil && w.keep(leftovers[id], w.callSiteBriefly)
		leftovers[id].inspected()
	}
}

// callSiteBriefly is callSite, but gives up after answerTimeout.
func (w *worker) callSiteBriefly(ctx context.Context, r files.Request) (files.Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	return w.callSite(ctx, r)
}

// keepInherited keeps or removes the folders of attempts whose end an earlier daemon stored just before it died.
func (w *worker) keepInherited() {
	answer, _ := w.callSite(w.untilGone, files.Request{Op: files.ListAttempts, Worker: w.id}) // Otherwise keepRest finds them.
	w.link.mu.Lock()
	over := slices.DeleteFunc(slices.Compact(answer.Attempts), func(id model.AttemptID) bool {
		_, begun := w.leftovers[id]
		return begun || w.link.tracked[id] != nil
	})
	w.link.mu.Unlock()
	for _, id := range over {
		if !w.keep(unknownLeftover(id), w.callSiteBriefly) {
			return
		}
	}
}

// keepRest keeps or removes the folders that a released worker still has, such as those
// of attempts that were given up. It reports whether it could before the link was closed.
func (w *worker) keepRest() bool {
	if w.site.ephemeral {
		return true
	}
	answer, err := w.callSite(w.link.ctx, files.Request{Op: files.ListAttempts, Worker: w.id})
	for _, id := range answer.Attempts {
		w.link.mu.Lock()
		r := cmp.Or(w.leftovers[id], unknownLeftover(id))
		w.link.mu.Unlock()
		if !w.keep(r, w.callSite) {
			return false
		}
	}
	return err == nil
}

// keep has the site keep the files of an attempt that exist nowhere else, and remove the others.
// Each step is harmless to repeat. It reports whether the site answered them all.
func (w *worker) keep(r *leftover, ask files.Caller) bool {
	defer r.inspected()
	l := w.link
	pruned, err := ask(l.ctx, files.Request{Op: files.Prune, Worker: w.id, Attempt: r.attempt, Paths: r.delivered})
	if err != nil {
		return false
	}
	if pruned.Error != "" {
		w.log.Warn("cannot tidy a task's folder", "attempt", r.attempt, "error", pruned.Error)
	}
	if pruned.Usage.Files > 0 {
		folder := kept.Folder{
			Attempt: r.attempt, Job: r.job, Site: w.site.name, Worker: w.id,
			Since: time.Now(), Usage: pruned.Usage, Undeclared: r.delivered != nil,
		}
		if !w.keepFolder(folder, ask) || !w.removeExcess(ask) {
			return false
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(w.leftovers, r.attempt)
	w.site.holdsNoFiles = false
	return true
}

// keepFolder records a folder before it leaves its worker's, so that a daemon
// which dies in between leaves it where the next one looks.
func (w *worker) keepFolder(folder kept.Folder, ask files.Caller) bool {
	l, op := w.link, files.Keep
	if w.site.ephemeral {
		op, folder.Archived = files.Remove, true
		if err := w.archive(folder, ask); err != nil {
			folder.Trouble = fmt.Sprintf("site %s cannot keep files, and they could not be copied from it: %v", w.site.name, err)
		}
	}
	record := func() error {
		if err := l.checkHome(); err != nil {
			return err
		}
		return l.kept.Add(folder)
	}
	if l.ctx.Err() != nil || !w.retry(l.ctx, "record the files that a task left", record) {
		return false
	}
	answer, err := ask(l.ctx, files.Request{Op: op, Worker: w.id, Attempt: folder.Attempt})
	if answer.Error != "" {
		w.log.Warn("cannot keep a task's files", "attempt", folder.Attempt, "error", answer.Error)
	}
	return err == nil
}

func (w *worker) archive(folder kept.Folder, ask files.Caller) error {
	if err := w.link.checkHome(); err != nil {
		return err
	}
	ctx := w.link.ctx
	from, err := w.site.transfer.OpenArchive(ctx, &files.AttemptFiles{Worker: w.id, Attempt: folder.Attempt, Call: ask})
	if err != nil {
		return err
	}
	return w.link.kept.Archive(ctx, folder, from)
}

// removeExcess brings the site within its limits, and reports whether the site answered.
func (w *worker) removeExcess(ask files.Caller) bool {
	l := w.link
	excess := l.kept.Excess(w.site.name)
	if len(excess) == 0 {
		return true
	}
	w.log.Info("the site keeps too many files, so those of some attempts are removed", "attempts", excess)
	answer, err := ask(l.ctx, files.Request{Op: files.RemoveKept, Attempts: excess})
	if err != nil {
		return false
	}
	err = l.kept.Remove(excess)
	if answer.Error != "" {
		err = errors.Join(err, errors.New(answer.Error))
	}
	if err != nil {
		w.log.Warn("cannot remove kept files", "error", err)
	}
	return true
}
