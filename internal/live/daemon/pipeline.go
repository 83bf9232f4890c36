package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Step is one job of a pipeline, which is a Submission that has Steps.
//
// Of the pipeline's own fields, those count that are about the whole: Name, Key,
// After, Env, Export, Process, Notify, DryRun, and in Spec the deadline, the late rule
// and the terms of the promise. Of a step's, all others do. The pipeline's
// Command only says where it came from, and its last word is the job file.
type Step struct {
	Submission
	Place string   // where it was written, for errors
	After []int    // earlier places in Steps
	Vars  []string // NAME=VALUE, or a NAME in the pipeline's Env. They are stored, and reach every site
}

// label names a pipeline's steps. One without a name goes by its file's.
func (s *Submission) label() string {
	file := filepath.Base(s.Command[len(s.Command)-1])
	if stem := strings.TrimSuffix(file, filepath.Ext(file)); s.Name == "" && spec.CheckJobName(stem+"/") == nil {
		return stem
	}
	return cmp.Or(s.Name, "pipeline")
}

// prepareSteps is prepare for the steps of a pipeline, if it is one.
func (s *Submission) prepareSteps() error {
	if len(s.Steps) > spec.MaxSteps {
		return refuse(ErrBadInput, "the pipeline is past the limit of %d steps", spec.MaxSteps)
	}
	label, names := s.label(), make(map[string]bool, len(s.Steps))
	for i := range s.Steps {
		step := &s.Steps[i]
		step.Place = cmp.Or(step.Place, "step "+step.Name)
		switch {
		case step.Name == "" || names[step.Name]:
			return step.blame(errors.New("each step needs a name of its own"))
		case len(step.Steps) > 0, slices.ContainsFunc(step.After, func(parent int) bool { return parent < 0 || parent >= i }):
			return step.blame(errors.New("a step has no steps itself, and comes only after earlier ones"))
		case slices.ContainsFunc(step.Vars, func(v string) bool { return v == "" || v[0] == '=' || strings.ContainsRune(v, 0) }):
			return step.blame(errors.New("write each variable as NAME=VALUE or NAME"))
		case step.OnlyNew && s.Name == "":
			return step.blame(errors.New("only-new skips the tasks that were done under the pipeline's name; give it one"))
		}
		names[step.Name] = true
		step.Name, step.Key, step.Notify, step.Env = label+"/"+step.Name, "", spec.Nobody, nil
		step.Spec.Deadline, step.inputsLater = s.Spec.Deadline, s.inputsLater || len(step.After) > 0
		if len(step.Sweep.Variables) > 0 {
			step.stepEnv = s.inheritance().withVars(step.Vars).Variables
		}
		if err := step.prepare(); err != nil {
			return step.blame(err)
		}
		if s.Name == "" { // many files are called pipeline.toml
			step.Spec.Kind = kindOf("", step.Command)
		}
	}
	return nil
}

// blame says which step a refusal is about.
func (s *Step) blame(err error) error { return badInput(fmt.Errorf("%s: %w", s.Place, err)) }

// submitPipeline decides on a pipeline. All of it goes into one commit, so a crash keeps all or none.
func (d *Daemon) submitPipeline(ctx context.Context, s Submission) (receipt Receipt, err error) {
	if err := cmp.Or(d.checkDeadline(s.Spec.Deadline), d.setup.problem); err != nil {
		return receipt, err
	}
	in := core.SubmitPipeline{ID: d.lastJob + 1, Spec: s.Spec}
	steps, err := d.numberSteps(ctx, &s, in.ID, &receipt)
	if err != nil {
		return receipt, err
	}
	if len(steps) == 0 {
		s.Spec.Tasks, s.Spec.Steps = 0, len(s.Steps)
		receipt.Job = d.nothingNew(s).Job
		return receipt, nil
	}
	for i, step := range steps {
		in.Steps = append(in.Steps, core.Submit{ID: in.ID + 1 + model.JobID(i), Spec: step.Spec})
	}
	if s.DryRun {
		return d.unqueuedPipeline(s, d.core.QuotePipeline(d.now, in), receipt), nil
	}

	// Once the core has the pipeline there is no way back, so what can fail comes first.
	if err := d.envs.save(in.ID, s.inheritance()); err != nil {
		return receipt, err
	}
	events := d.step(in)
	whole := events[slices.IndexFunc(events, answersSubmit)].Job
	if whole.Verdict.Rejected {
		d.eraseEnv(in.ID)
		return d.unqueuedPipeline(s, whole, receipt), nil
	}
	d.accept(whole, &s, s.inheritance(), nil)
	for _, event := range events {
		if job := event.Job; event.Kind == model.JobRestored && job.PipelineJob == whole {
			step := &steps[job.ID-whole.ID-1]
			step.Token = s.Token
			d.accept(job, &step.Submission, s.inheritance().withVars(step.Vars), step.Vars)
		}
	}
	receipt.Job.ID = whole.ID
	return receipt, nil
}

func (d *Daemon) unqueuedPipeline(s Submission, whole *model.Job, receipt Receipt) Receipt {
	s.Spec = whole.JobSpec
	receipt.Job = d.unqueued(s, whole.Verdict).Job
	return receipt
}

// numberSteps checks the steps against the sites and the store, and returns
// those that have something to do. They get the ids that follow the pipeline's.
func (d *Daemon) numberSteps(ctx context.Context, s *Submission, whole model.JobID, receipt *Receipt) (steps []Step, err error) {
	awaited := make([][]model.JobID, len(s.Steps)) // what it takes for each step to be done
	handover := handover{outputs: make([][]string, len(s.Steps)), unnamed: map[int]bool{}}
	for i, step := range s.Steps {
		if err := d.unmet(&step.Spec); err != nil {
			return nil, err
		}
		skipped, err := d.readyStep(ctx, &step, i, &handover)
		if err != nil {
			return nil, err
		}
		receipt.Skipped.Done, receipt.Skipped.Pending = receipt.Skipped.Done+skipped.Done, receipt.Skipped.Pending+skipped.Pending
		receipt.Skipped.LeftTo = append(receipt.Skipped.LeftTo, skipped.LeftTo...)

		after := skipped.LeftTo
		if len(step.After) == 0 {
			after = append(after, s.Spec.After...)
		}
		for _, parent := range step.After {
			after = append(after, awaited[parent]...)
		}
		slices.Sort(after)
		if step.Spec.After = slices.Compact(after); step.Spec.Tasks == 0 {
			awaited[i] = step.Spec.After
			continue
		}
		steps = append(steps, step)
		awaited[i] = []model.JobID{whole + model.JobID(len(steps))}
		receipt.LeftOut = d.leftOutOfAll(receipt.LeftOut, &step.Spec, len(steps) == 1)
	}
	return steps, nil
}

// readyStep gives a step its tasks and its inputs. If none of its tasks is new, Spec.Tasks is 0.
func (d *Daemon) readyStep(ctx context.Context, step *Step, place int, h *handover) (Skipped, error) {
	if err := d.checkRunnable(&step.Spec); err != nil {
		return Skipped{}, step.blame(err)
	}
	if step.Sweep.Split != nil {
		d.divide(&step.Submission)
	}
	h.give(place, step) // with the outputs of tasks that are not new
	skipped, err := d.keepNew(ctx, &step.Submission)
	if err != nil || step.Spec.Tasks == 0 {
		return skipped, err
	}
	staysHome := h.needsUnnamed(step)
	if err := cmp.Or(step.badFiles, h.take(step)); err != nil {
		return skipped, step.blame(err)
	}
	if staysHome {
		step.Spec.Rooted = true
		if d.checkRunnable(&step.Spec) != nil {
			return skipped, step.blame(badInput(errors.New("a step before it has no out, and none of its sites would see what that step writes; name those files in that step's out, or in this step's in")))
		}
	}
	return skipped, nil
}

// leftOutOfAll keeps the sites that no step so far can use.
func (d *Daemon) leftOutOfAll(left []model.Exclusion, step *model.JobSpec, first bool) []model.Exclusion {
	if first {
		return d.leftOut(step)
	}
	return slices.DeleteFunc(left, func(out model.Exclusion) bool { return d.coreSite(out.Site).Suits(step) })
}

// withVars returns a step's environment: the pipeline's as it is kept, and the
// step's variables. One that the submitter exported by name overrides them.
func (whole inheritance) withVars(vars []string) inheritance {
	kept := whole.Variables
	env := kept
	for _, variable := range vars {
		name, _, valued := strings.Cut(variable, "=")
		exported := func(v string) bool { return strings.HasPrefix(v, exportMark+name+"=") }
		named := func(v string) bool { return strings.HasPrefix(v, name+"=") || exported(v) }
		at := slices.IndexFunc(kept, named)
		if at >= 0 && (!valued || exported(kept[at])) {
			variable = strings.TrimPrefix(kept[at], exportMark)
		}
		if at >= 0 || valued {
			env = append(slices.DeleteFunc(slices.Clone(env), named), exportMark+variable)
		}
	}
	return inheritance{Variables: env, Process: whole.Process, Token: whole.Token}
}

// loadEnv reads a job's environment. A step's is made from its pipeline's.
func (d *Daemon) loadEnv(ctx context.Context, job store.Job) (inheritance, error) {
	if job.Pipeline == 0 {
		return d.envs.load(job.ID)
	}
	kept, err := d.envs.load(job.Pipeline)
	if err != nil {
		return kept, err
	}
	vars, err := d.store.StepVars(ctx, job.ID)
	return kept.withVars(vars), err
}
