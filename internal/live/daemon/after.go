package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// findParents adds the jobs that a submission names in After to its jobSpec.
func (d *Daemon) findParents(ctx context.Context, s *Submission) error {
	if len(s.After) == 0 {
		return nil
	}
	after := slices.Clone(s.Spec.After)
	for _, name := range s.After {
		ref, err := spec.ParseRef(name)
		if err == nil && ref.Task != 0 {
			err = fmt.Errorf("%s is one task, and a job waits for whole jobs", ref)
		}
		if err != nil {
			return refuse(ErrBadInput, "--after: %w", err)
		}
		parent, err := query.Find(ctx, d.store, ref)
		if err != nil {
			return fmt.Errorf("--after: %w", err)
		}
		after = append(after, parent.ID)
	}
	slices.Sort(after)
	s.Spec.After = slices.Compact(after)
	return d.checkParents(ctx, &s.Spec)
}

// checkParents refuses a job that waits for one that will not be done. The
// core cannot tell: after a restart it takes any job that has ended to be done.
// The steps of one pipeline are retried together, and need no check.
func (d *Daemon) checkParents(ctx context.Context, jobSpec *model.JobSpec) error {
	for _, id := range jobSpec.After {
		if jobSpec.Pipeline != 0 && id > jobSpec.Pipeline {
			continue
		}
		switch parent, err := d.store.Job(ctx, spec.Ref{ID: id}); {
		case errors.Is(err, store.ErrNotFound):
			if stub, err := d.store.RemovedJob(ctx, id); err != nil || stub.State != model.JobDone {
				return refuse(ErrConflict, "it comes after job %d, which is no longer kept; submit it again", id)
			}
		case err != nil:
			return err
		case parent.State.Over() && parent.State != model.JobDone:
			return refuse(ErrConflict, "it comes after job %d, which is %s; `duly retry %[1]d` runs that again first", id, parent.State)
		}
	}
	return nil
}
