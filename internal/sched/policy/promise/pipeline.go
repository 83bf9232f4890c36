package promise

import (
	"cmp"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
)

// A steward is the keeper's PipelineJudge. A layout books each job once, at one
// length, which cannot say when the slowest of fifty branches ends. So the
// steward rehearses the pipeline many times among the other work, and counts.
type steward struct {
	*keeper
	prospects map[*model.Job]prospect // by pipeline
}

// A prospect is a rehearsal's result, kept for those who ask about each step in turn.
type prospect struct {
	model.Outlook
	expect map[model.JobID]model.Time // of each step
	stale  model.Time
}

func newSteward(k *keeper) *steward { return &steward{k, map[*model.Job]prospect{}} }

// Observe forgets a prospect that the user or the end of the pipeline has overtaken.
func (s *steward) Observe(e model.Event) {
	if e.Job != nil && e.Job.PipelineJob != nil && (e.Kind == model.JobChanged || e.Kind == model.JobEnded && e.Job.PipelineJob.Steps < manySteps) {
		delete(s.prospects, e.Job.PipelineJob)
	}
}

// manySteps is the size from which a rehearsal is too dear to repeat whenever a step ends.
const manySteps = 100

func (s *steward) Rule(whole *model.Job) policy.Ruling {
	s.review()
	steps := s.stepsOf(whole)
	ruling := policy.Ruling{Standing: model.Booked, Deadlines: s.carryBack(steps, whole.Deadline)}
	r := s.rehearse(whole, steps, ruling.Deadlines, model.Booked)
	harmed := s.harmedIn(r)
	if harmed != nil {
		ruling.Standing, r = model.Standby, s.rehearse(whole, steps, ruling.Deadlines, model.Standby)
	}
	verdict := &ruling.Verdict
	switch verdict.Outlook = s.read(r); {
	case verdict.Chance == nil:
	case harmed != nil:
		verdict.Reason, verdict.SafeBy = model.Reason{Cause: model.BreaksPromise, Job: harmed.ID}, max(verdict.SafeBy, harmed.Deadline)
	case *verdict.Chance >= whole.Confidence:
		verdict.Promised, ruling.Standing = true, model.Promised
	case len(r.cast) > len(steps): // a later deadline is also a later turn
		verdict.SafeBy = max(verdict.SafeBy, s.rehearse(whole, steps, ruling.Deadlines, model.Standby).ends[whole].safeBy(whole.Confidence))
	}
	return ruling
}

func (s *steward) Outlook(job *model.Job) model.Outlook {
	whole := job.DeadlineOwner()
	for other, p := range s.prospects {
		if p.stale < s.Now {
			delete(s.prospects, other)
		}
	}
	p, known := s.prospects[whole]
	if !known {
		p = s.foresee(whole)
		s.prospects[whole] = p
	}
	if job != whole && p.Expect != model.Never {
		p.Expect = cmp.Or(p.expect[job.ID], p.Expect)
	}
	return p.Outlook
}

// foresee rehearses a pipeline as it stands. The result lasts for longer than it took to get.
func (s *steward) foresee(whole *model.Job) prospect {
	s.review()
	steps := s.stepsOf(whole)
	deadlines := make([]model.Time, len(steps))
	for i, e := range steps {
		deadlines[i] = e.Deadline
	}
	r := s.rehearse(whole, steps, deadlines, whole.Standing)
	p := prospect{Outlook: s.read(r), expect: map[model.JobID]model.Time{}, stale: s.Now.Add(model.Duration(len(r.cast)) * model.Millisecond)}
	for _, a := range r.cast {
		p.expect[a.ID] = s.Now.Add(model.Millis(a.meanEnd))
	}
	return p
}

// advise says what would help a job at risk. For a pipeline that is a later deadline.
func (s *steward) advise(job *model.Job) []model.Remedy {
	switch {
	case job.PipelineJob != nil:
		return nil
	case !job.IsPipeline():
		return s.keeper.advise(job)
	}
	later := *job
	if later.Deadline = s.Rule(job).Verdict.SafeBy; later.Deadline == model.Never || later.Deadline <= job.Deadline {
		return nil
	}
	verdict := s.Rule(&later).Verdict
	if verdict.Chance == nil {
		return nil
	}
	return []model.Remedy{{Kind: model.Postpone, Deadline: later.Deadline, Chance: *verdict.Chance}}
}

// stepsOf returns entries for a pipeline's open steps, and keeps none for those that are only quoted.
func (s *steward) stepsOf(whole *model.Job) []*entry {
	var steps []*entry
	for _, job := range whole.OpenSteps() {
		e := s.entries[job.ID]
		if e == nil {
			e = &entry{Job: job}
		}
		s.refresh(e)
		steps = append(steps, e)
	}
	return steps
}

// carryBack gives each step the deadline that leaves the steps after it their
// cautious time, along the critical path. All those times shrink alike if the
// window is shorter than that, and share in what it has to spare.
func (s *steward) carryBack(steps []*entry, deadline model.Time) []model.Time {
	const mostStretch = 2 // beyond that, an early step would be urgent for no reason
	if deadline == model.Never {
		return slices.Repeat([]model.Time{model.Never}, len(steps))
	}
	// What must fit behind a step: its longest branch, and all its children's work ahead of the shortest.
	type sequel struct{ longest, shortest, work float64 }
	sequels, tails := make(map[*model.Job]sequel, len(steps)), make([]float64, len(steps))
	scale := float64(mostStretch)
	for i, e := range slices.Backward(steps) {
		after := sequels[e.Job]
		tails[i] = max(after.longest, after.shortest+after.work)
		length, work := s.extent(e)
		scale = min(scale, float64(deadline.Sub(max(s.Now, e.NotBefore)))/(length+tails[i]))
		for _, parent := range e.Parents {
			of, seen := sequels[parent]
			if !seen {
				of.shortest = tails[i]
			}
			sequels[parent] = sequel{max(of.longest, length+tails[i]), min(of.shortest, tails[i]), of.work + work}
		}
	}
	deadlines := make([]model.Time, len(steps))
	for i, tail := range tails {
		deadlines[i] = deadline.Add(-model.Millis(tail * max(0, scale)))
	}
	return deadlines
}

// extent returns a cautious time for a step with its sites to itself, and how much of that they would be full.
func (s *steward) extent(e *entry) (length, full float64) {
	length = float64(e.cautious.Over(s.usual.Pace) + launch)
	if rate := s.rate(e); rate > 0 {
		full = float64(e.Tasks-e.Done-e.Failed) / rate * float64(e.cautious) / float64(e.likely)
	}
	if e.Tasks > 1 {
		length += full
	}
	return length, full
}

// harmedIn returns a promised job or pipeline that is below its confidence in a
// rehearsal, and would be better off without the pipeline.
func (s *steward) harmedIn(with *rehearsal) *model.Job {
	const noticeable = 0.01
	var without *rehearsal
	for _, a := range with.cast {
		goal := a.DeadlineOwner()
		if a.own || !goal.Standing.Promised() || with.ends[goal].by(goal.Deadline) >= goal.Confidence {
			continue
		}
		if without == nil {
			without = with.only(func(a *actor) bool { return !a.own })
		}
		if without.ends[goal].by(goal.Deadline) > with.ends[goal].by(goal.Deadline)+noticeable {
			return goal
		}
	}
	return nil
}

// read returns the outlook that a rehearsal gives its pipeline.
func (s *steward) read(r *rehearsal) model.Outlook {
	out, whole := model.NoOutlook(), r.whole
	for _, a := range r.cast {
		if basis := a.forecast.Basis; a.own && !basis.Known() {
			return model.Outlook{Expect: model.Never, SafeBy: model.Never, Reason: model.Reason{Cause: model.NoBasis, Job: a.ID}}
		} else if a.own {
			out.Basis.Steps, out.Basis.Runs = out.Basis.Steps+1, out.Basis.Runs+basis.Runs
		}
	}
	ends := r.ends[whole]
	if out.Expect, out.SafeBy = ends.safeBy(0.5), ends.safeBy(whole.Confidence); whole.Deadline == model.Never {
		out.Reason.Cause = model.NoDeadline
		return out
	}
	switch out.Chance = new(ends.by(whole.Deadline)); {
	case *out.Chance >= whole.Confidence:
	case slices.ContainsFunc(r.cast, func(a *actor) bool { return a.own && a.tasks > 0 && len(a.stages) == 0 }):
		out.Reason.Cause = model.NoSite
	case len(r.cast) > out.Basis.Steps && r.only(func(a *actor) bool { return a.own }).ends[whole].by(whole.Deadline) >= whole.Confidence:
		out.Reason.Cause = model.Crowded
	default:
		out.Reason.Cause = model.TooLong
	}
	return out
}
