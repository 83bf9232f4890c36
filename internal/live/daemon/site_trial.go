package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Trial is what came of trying a site out. It runs beside the core, on a worker
// of its own, so it needs no free CPU and leaves no job and no record.
type Trial struct {
	Has     model.Supply   // zero if that could not be found out
	Node    string         // where the test task ran, if it did
	Took    model.Duration // from asking for a worker to the task's end
	Queued  bool           // a batch queue took the worker, and had not started it when patience ran out
	Trouble string         // what is wrong; empty if nothing is
}

const (
	trialLimit     = 2 * time.Minute   // for a worker to start and run the task, beyond any wait in a queue
	trialTimeLimit = 10 * model.Minute // of an allocation
	trialLook      = 50 * time.Millisecond
	// Trials draw their workers' ids from here up, which the core never reaches.
	firstTrialWorker model.WorkerID  = 1 << 52
	trialAttempt     model.AttemptID = 1
)

// trialRun is one test task.
type trialRun struct {
	site
	worker model.WorkerID
}

// try finds out what a site has, and runs a test task there. patience is how
// long that may wait in a batch queue. It must be called outside the loop. An
// error says that the trial was called off, which tells nothing of the site.
func (d *Daemon) try(ctx context.Context, entry spec.Site, patience time.Duration) (trial Trial, _ error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-d.running.Done():
			cancel(ErrStopped)
		case <-ctx.Done():
		}
	}()
	s, err := d.openSite(entry)
	if err == nil {
		trial.Has, err = s.driver.Capacity(ctx)
	}
	if err == nil {
		err = d.runTrial(ctx, trialRun{s, firstTrialWorker + rand.N(firstTrialWorker)}, &trial, patience)
	}
	if err != nil {
		trial.Trouble = err.Error()
	}
	return trial, context.Cause(ctx)
}

// runTrial leaves no worker, or else a note of it for the next daemon.
func (d *Daemon) runTrial(ctx context.Context, r trialRun, trial *Trial, patience time.Duration) error {
	note, err := d.noteTrial(r)
	if err != nil {
		return err
	}
	failure := r.run(ctx, trial, patience)
	if err = r.release(ctx); err == nil {
		err = os.Remove(note)
	}
	return cmp.Or(failure, err)
}

func (r trialRun) run(ctx context.Context, trial *Trial, patience time.Duration) (err error) {
	began, spec := time.Now(), r.complete(trial.Has)
	ctx, cancel := context.WithTimeoutCause(ctx, patience+trialLimit, fmt.Errorf("the test task had not ended after %v", patience+trialLimit))
	defer cancel()
	if err := r.start(ctx, min(trialTimeLimit, spec.TimeLimit())); err != nil {
		return err
	}
	var unseen error // why the worker could not be observed the last time
	err = poll(ctx, func() (up bool, err error) {
		var status driver.Status
		if status, unseen = r.observe(ctx); status.State == driver.Unknown && trial.Has.Node.CPUs > 0 && time.Since(began) >= patience {
			trial.Queued = unseen == nil
			return true, unseen
		}
		return status.State == driver.Up, goneError(status)
	})
	if err != nil || trial.Queued {
		return err
	}
	trial.Node, err = r.task(ctx)
	trial.Took = model.Duration(time.Since(began).Milliseconds())
	return err
}

// start goes on when the trial is called off, or the release could overtake it.
func (r trialRun) start(ctx context.Context, limit model.Duration) error {
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), trialLimit, fmt.Errorf("no worker had started after %v", trialLimit))
	defer cancel()
	if err := r.driver.Start(ctx, r.worker, model.Resources{CPUs: 1}, limit, nil); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// task has the worker say its node's name.
func (r trialRun) task(ctx context.Context) (string, error) {
	s, err := r.driver.Spool(ctx, r.worker)
	if err != nil {
		return "", err
	}
	defer s.Close()
	order := spool.Order{Attempt: trialAttempt, Needs: model.Resources{CPUs: 1}, Argv: []string{"/bin/sh", "-c", "uname -n"}, Away: true}
	if r.entry.Host == "" {
		order.Dir = "/"
	}
	if err := s.Post(ctx, spool.Batch{Orders: []spool.Order{order}}); err != nil {
		return "", err
	}
	var end spool.Report
	err = poll(ctx, func() (bool, error) {
		status, _ := r.observe(ctx) // first, so that no end is missed
		reports, err := s.Reports(ctx, false)
		for _, end = range reports {
			if end.Kind == spool.Ended {
				return true, nil
			}
		}
		return false, cmp.Or(err, goneError(status))
	})
	if err != nil {
		return "", err
	}
	stream := spool.Stdout
	if end.Outcome != model.Done {
		stream = spool.Stderr
	}
	chunk, err := s.ReadLog(ctx, trialAttempt, stream, 0)
	said := strings.TrimSpace(string(chunk.Data))
	if end.Outcome != model.Done {
		return "", fmt.Errorf("the test task, `uname -n`, failed: %s. Check the site's setup in sites.toml", cmp.Or(said, end.Exit.Message, "it said nothing"))
	}
	return said, err
}

func (r trialRun) observe(ctx context.Context) (driver.Status, error) {
	statuses, err := r.driver.Observe(ctx, []model.WorkerID{r.worker})
	return statuses[r.worker], err
}

// release goes on when the trial is called off, or a batch job would stay in its queue.
func (r trialRun) release(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), trialLimit)
	defer cancel()
	if err := r.driver.Release(ctx, r.worker); err != nil {
		return fmt.Errorf("cannot end the test task's worker: %w", err)
	}
	return nil
}

func goneError(status driver.Status) error {
	if status.State != driver.Gone {
		return nil
	}
	return errors.New(cmp.Or(status.Why, "the runner ended before the test task did. Check the site's setup, workdir and runner in sites.toml"))
}

// poll looks until that is done or fails, or ctx ends.
func poll(ctx context.Context, look func() (done bool, err error)) error {
	for {
		if done, err := look(); done || err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		select {
		case <-time.After(trialLook):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
