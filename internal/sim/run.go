package sim

import (
	"fmt"
	"math"
	"slices"

	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
)

// Run replays a scenario under a policy until every job is over. The same
// scenario always gives the same result. Progress, unless nil, is now and then
// told how many rows have been submitted.
func Run(s *Scenario, name string, maker policy.Maker, progress func(rowsSubmitted int)) (*Result, error) {
	r := NewReplay(s, name, maker)
	const reportEvery = 512
	for reported := 0; r.Next(); {
		if progress != nil && r.submitted >= reported+reportEvery {
			reported = r.submitted
			progress(reported)
		}
	}
	if r.open > 0 {
		return nil, fmt.Errorf("policy %s left %d jobs waiting with nothing more to come", name, r.open)
	}
	if progress != nil {
		progress(r.submitted)
	}
	return r.Result, nil
}

// Replay is a run in progress, for those who want to look at the core on the way.
type Replay struct {
	Core   *core.Core
	Result *Result

	world     *world
	rows      []workload.Row
	submitted int // rows
	open      int // jobs
	skipped   map[model.JobID]bool
	wake      model.Time
}

// NewReplay sets a run up. Its clock starts with the first job, outage or load.
func NewReplay(s *Scenario, name string, maker policy.Maker) *Replay {
	rows := s.Workload.Rows
	result := &Result{
		Scenario: s, Policy: name, Fates: make([]Fate, len(rows)), Attempts: make([]Attempt, 0, len(rows)),
		Usage: make([][]Level, len(s.Sites)), Skipped: slices.Clone(s.Workload.Skipped), Refusals: map[model.Cause]int{},
	}
	for i := range result.Fates {
		result.Fates[i] = Fate{Start: model.Never, Finish: model.Never, Over: model.Never, SafeBy: model.Never, Chance: math.NaN()}
	}
	r := &Replay{Core: core.New(maker, &model.Memory{}, s.Seed), Result: result, world: newWorld(s, result), rows: rows, skipped: map[model.JobID]bool{}}
	r.world.now = min(r.nextArrival(), r.world.nextEvent())
	r.wake = r.Core.Step(r.world.now, core.SetSites{Sites: s.Sites}).Wake
	return r
}

// Now returns the time on the workload's clock.
func (r *Replay) Now() model.Time { return r.world.now }

// Next takes one step of the core, and reports false once there is none left to take.
func (r *Replay) Next() bool {
	w := r.world
	if r.open == 0 && r.submitted == len(r.rows) {
		w.endWrittenOff()
		return false
	}
	if len(w.inputs) == 0 {
		outside := min(r.nextArrival(), r.wake)
		next := min(outside, w.nextEvent())
		if next == model.Never {
			return false
		}
		w.advance(next)
		if next == outside {
			w.lag = 0
		}
	}
	for r.nextArrival() <= w.now {
		r.submit()
	}
	out := r.Core.Step(w.now, w.inputs...)
	r.wake = out.Wake
	w.clear()
	for i := range out.Events {
		r.recordEnd(&out.Events[i])
	}
	for _, effect := range out.Effects {
		w.perform(effect)
	}
	return true
}

func (r *Replay) nextArrival() model.Time {
	if r.submitted == len(r.rows) {
		return model.Never
	}
	return r.rows[r.submitted].Submit
}

// submit offers the next job, or the next pipeline.
func (r *Replay) submit() {
	first := r.submitted
	if r.rows[first].Extra().Pipeline != "" {
		r.submitPipeline()
		return
	}
	job := r.takeJob()
	if reason := r.unusable(&job.Spec); reason != "" {
		r.skipped[job.ID] = true
		r.countSkipped(reason, r.rows[first].ID, job.Spec.Tasks)
		return
	}
	r.open++
	r.world.reportSubmit(job)
}

// takeJob returns the next job, and moves past its rows.
func (r *Replay) takeJob() core.Submit {
	s := r.Result.Scenario
	job := core.Submit{ID: s.jobID(r.submitted), Spec: specOf(r.rows[r.submitted:], s)}
	r.submitted += job.Spec.Tasks
	return job
}

// unusable returns why a job cannot be replayed, as a workload.Skipped words it, or "".
func (r *Replay) unusable(spec *model.JobSpec) string {
	switch {
	case spec.NotBefore >= spec.Deadline:
		return "due before they may start"
	case r.Core.Check(spec) != nil:
		return "wider than every site"
	case slices.ContainsFunc(spec.After, func(id model.JobID) bool { return r.skipped[id] }):
		return workload.Orphaned // the core would take a job that it never saw to be done
	default:
		return ""
	}
}

func (r *Replay) countSkipped(reason, id string, rows int) {
	i := slices.IndexFunc(r.Result.Skipped, func(s workload.Skipped) bool { return s.Reason == reason })
	if i < 0 {
		i = len(r.Result.Skipped)
		r.Result.Skipped = append(r.Result.Skipped, workload.Skipped{Reason: reason, First: "job " + id})
	}
	r.Result.Skipped[i].Rows += rows
}

// recordEnd records the fate of a job's rows when it is over.
func (r *Replay) recordEnd(e *model.Event) {
	if e.Kind == model.AttemptEnded {
		r.world.settleUnheard(e.Attempt)
	}
	if e.Kind != model.JobEnded && e.Kind != model.JobRefused {
		return
	}
	job := e.Job
	r.open--
	if job.State == model.JobRejected {
		r.Result.Refusals[job.Verdict.Reason.Cause]++
	}
	if job.Pipeline != 0 {
		return // Its rows share the fate of its pipeline.
	}
	first := r.Result.Scenario.rowOf(job, 1)
	brokenPipeline := job.Steps > 0 && !r.allDoneBy(job.Deadline, first, job.Tasks)
	for i := first; i < first+job.Tasks; i++ {
		fate := &r.Result.Fates[i]
		fate.Promised, fate.SafeBy = job.Verdict.Promised, job.Verdict.SafeBy
		fate.Over = min(fate.Finish, job.Finished)
		if job.Verdict.Chance != nil {
			fate.Chance = *job.Verdict.Chance
		}
		switch {
		case fate.Finish != model.Never && fate.Finish <= r.rows[i].Deadline && !brokenPipeline:
			fate.Outcome = OnTime
		case fate.Finish != model.Never:
			fate.Outcome = Late
		case job.State == model.JobRejected:
			fate.Outcome = Rejected
		case job.State == model.JobDropped:
			fate.Outcome = Dropped
		default:
			fate.Outcome = Failed
		}
	}
}
