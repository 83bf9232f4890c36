package submit

import (
	"context"
	"errors"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/refusal"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// readyStep is a step that has tasks to run, and has passed every check.
type readyStep struct {
	candidate
	vars []string
}

// submitPipeline decides on a pipeline. All of it goes into one commit, so a crash keeps all or none.
func (s *Service) submitPipeline(ctx context.Context, p Prepared) (Decision, error) {
	if err := CheckDeadline(p.scheduled.Deadline, s.Loop.Now()); err != nil {
		return Decision{}, err
	}
	if err := s.Sites.Problem(); err != nil {
		return Decision{}, err
	}
	input := core.SubmitPipeline{ID: s.LastJob + 1, Spec: p.scheduled}
	steps, skipped, err := s.readySteps(ctx, p, input.ID)
	if err != nil {
		return Decision{}, err
	}
	if len(steps) == 0 {
		p.scheduled.Tasks = 0
		p.scheduled.Steps = len(p.steps)
		return Decision{Unqueued: s.nothingNew(p.candidate), Skipped: skipped}, nil
	}
	for i, step := range steps {
		input.Steps = append(input.Steps, core.Submit{ID: input.ID + 1 + model.JobID(i), Spec: step.scheduled})
	}
	decision := Decision{Skipped: skipped, LeftOut: s.leftOutOfAll(steps)}

	var pipeline *model.Job
	var events []model.Event
	if p.DryRun {
		pipeline = s.Loop.Core().QuotePipeline(s.Loop.Now(), input)
	} else {
		pipeline, events, err = s.offer(input.ID, input, p)
	}
	if err != nil {
		return Decision{}, err
	}
	if p.DryRun || pipeline.Verdict.Rejected {
		p.scheduled = pipeline.JobSpec
		decision.Unqueued = s.unqueued(p.candidate, pipeline.Verdict)
		return decision, nil
	}
	for _, event := range events {
		if job := event.Job; event.Kind == model.JobRestored && job.PipelineJob == pipeline {
			step := &steps[job.ID-pipeline.ID-1]
			s.accept(store.Accepted{Job: job, Submission: step.stored(p.token), Sweep: step.Sweep, Vars: step.vars}, p.env.ForStep(step.vars))
		}
	}
	decision.ID = pipeline.ID
	return decision, nil
}

// readySteps checks the steps against the sites and the store, and returns those that
// have something to do. They will get the ids that follow the pipeline's, in order.
func (s *Service) readySteps(ctx context.Context, p Prepared, pipeline model.JobID) (ready []readyStep, allSkipped Skipped, err error) {
	// awaited holds, for each step, the jobs that its children wait for. That is
	// the step itself, unless it has nothing to do: then it is what the step would have waited for.
	awaited := make([][]model.JobID, len(p.steps))
	handover := handover{outputs: make([][]string, len(p.steps)), unnamed: map[int]bool{}}
	for i, step := range p.steps {
		asked := &p.Steps[i]
		skipped, err := s.checkStep(ctx, &step, asked, i, &handover)
		if err != nil {
			return nil, Skipped{}, err
		}
		allSkipped.add(skipped)

		after := skipped.LeftTo
		if len(asked.After) == 0 {
			after = append(after, p.scheduled.After...)
		}
		for _, parent := range asked.After {
			after = append(after, awaited[parent]...)
		}
		slices.Sort(after)
		step.scheduled.After = slices.Compact(after)
		if step.scheduled.Tasks == 0 {
			awaited[i] = step.scheduled.After
			continue
		}
		ready = append(ready, readyStep{step, asked.Vars})
		awaited[i] = []model.JobID{pipeline + model.JobID(len(ready))}
	}
	return ready, allSkipped, nil
}

// checkStep checks the step at an index, and gives it its tasks and its inputs. If none of its tasks is new, it is left with 0.
func (s *Service) checkStep(ctx context.Context, step *candidate, asked *spec.Step, index int, h *handover) (Skipped, error) {
	refuse := func(err error) (Skipped, error) { return Skipped{}, refusal.BadInput("%w", asked.Wrap(err)) }
	if err := s.Sites.Connecting(&step.scheduled); err != nil {
		return Skipped{}, err
	}
	if err := s.Sites.CheckRunnable(&step.scheduled); err != nil {
		return refuse(err)
	}
	s.cutRange(step)
	s.noteMissingProgram(step)
	h.noteOutputs(index, step) // This comes before keepNew, since children also need the outputs of tasks that are not new.
	skipped, err := s.keepNew(ctx, step)
	if err != nil || step.scheduled.Tasks == 0 {
		return skipped, err
	}
	if step.filesErr != nil {
		return refuse(step.filesErr)
	}
	staysHome := h.needsUnnamed(step, asked.After)
	if err := h.addInputs(step, asked.After); err != nil {
		return refuse(err)
	}
	if staysHome {
		step.scheduled.NeedsSharedFiles = true
		if s.Sites.CheckRunnable(&step.scheduled) != nil {
			return refuse(errors.New("a step before it has no out, and none of its sites would see what that step writes; name those files in that step's out, or in this step's in"))
		}
	}
	return skipped, nil
}

// leftOutOfAll explains the sites that no step can use.
func (s *Service) leftOutOfAll(steps []readyStep) []model.Exclusion {
	left := s.Sites.LeftOut(&steps[0].scheduled)
	for _, site := range s.Loop.Core().Sites() {
		if slices.ContainsFunc(steps[1:], func(step readyStep) bool { return site.Suits(&step.scheduled) }) {
			left = slices.DeleteFunc(left, func(out model.Exclusion) bool { return out.Site == site.Name })
		}
	}
	return left
}
