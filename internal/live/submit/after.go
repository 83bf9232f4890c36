package submit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/live/refusal"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// findParents tells the scheduler the ids of the jobs that a job names in After.
func (s *Service) findParents(ctx context.Context, c *candidate) error {
	var parents []model.JobID
	for _, name := range c.After {
		ref, err := spec.ParseRef(name)
		if err != nil {
			return refusal.BadInput("--after: %w", err)
		}
		if ref.Task != 0 {
			return refusal.BadInput("--after: %s is one task, and a job waits for whole jobs", ref)
		}
		parent, err := query.Find(ctx, s.Store, ref)
		if err != nil {
			return fmt.Errorf("--after: %w", err)
		}
		parents = append(parents, parent.ID)
	}
	slices.Sort(parents)
	c.scheduled.After = slices.Compact(parents)
	return s.checkParents(ctx, &c.scheduled)
}

// checkParents refuses a job that waits for one that will not be done. The
// core cannot tell, since after a restart it takes any job that has ended to be done.
// The steps of one pipeline are retried together, and need no check.
func (s *Service) checkParents(ctx context.Context, job *model.JobSpec) error {
	for _, id := range job.After {
		if job.Pipeline != 0 && id > job.Pipeline {
			continue
		}
		switch parent, err := s.Store.Job(ctx, spec.Ref{ID: id}); {
		case errors.Is(err, store.ErrNotFound):
			if removed, err := s.Store.RemovedJob(ctx, id); err != nil || removed.State != model.JobDone {
				return refusal.Conflict("it comes after job %d, which is no longer kept; submit it again", id)
			}
		case err != nil:
			return err
		case parent.State.Over() && parent.State != model.JobDone:
			return refusal.Conflict("it comes after job %d, which is %s; `duly retry %[1]d` runs that again first", id, parent.State)
		}
	}
	return nil
}
