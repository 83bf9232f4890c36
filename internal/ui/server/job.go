package server

import (
	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

func jobOf(job query.Job, now model.Time) api.Job {
	spec := job.Spec
	return api.Job{
		ID:       orNull(job.ID),
		Name:     orNull(job.Name),
		State:    job.State,
		Stopping: job.Ending != "" && !job.State.Over(),
		Deadline: api.TimeOf(spec.Deadline),
		Promised: job.Standing.Promised(),
		Late:     min(job.Finished, now) > spec.Deadline,
		Verdict:  api.Verdict{Promised: job.Verdict.Promised, Forecast: forecastOf(job.Verdict.Outlook)},
		Outlook:  api.Outlook{Forecast: forecastOf(job.Outlook), AtRisk: job.Outlook.AtRisk(spec.Confidence)},
		Tasks:    api.TaskCounts(job.Tasks),

		CopyTrouble: orNull(job.CopyTrouble),

		After:     listed(spec.After),
		Pipeline:  orNull(spec.Pipeline),
		StepCount: orNull(spec.Steps),

		Command:         job.Command,
		Dir:             job.Dir,
		In:              listed(job.In),
		Out:             listed(job.Out),
		Needs:           resourcesOf(spec.Needs),
		Sites:           listed(spec.Sites),
		Labels:          listed(spec.Labels),
		Image:           orNull(spec.Image),
		NotBefore:       api.TimeOf(spec.NotBefore),
		Takes:           api.EstimateOf(spec.Takes),
		Timeout:         orNull(spec.Timeout.Seconds()),
		LateRule:        spec.Late,
		Confidence:      spec.Confidence,
		Prefer:          preferenceOf(&spec),
		Retries:         spec.Retries,
		MaxFails:        orNull(spec.MaxFails),
		Checkpoint:      orNull(spec.SaveCue),
		MovedTo:         orNull(spec.MovedTo[model.AllTasks]),
		CheckpointEvery: orNull(spec.SaveEvery.Seconds()),
		Once:            spec.Once,
		Backups:         spec.Backups,

		Token:     orNull(job.Token),
		Submitted: api.TimeOf(job.Submitted),
		Started:   api.TimeOf(job.Started),
		Finished:  api.TimeOf(job.Finished),
	}
}

func jobsOf(jobs []query.Job, now model.Time) []api.Job {
	return each(jobs, func(job query.Job) api.Job { return jobOf(job, now) })
}

func forecastOf(outlook model.Outlook) api.Forecast {
	return api.Forecast{
		Chance: outlook.Chance,
		Expect: api.TimeOf(outlook.Expect),
		SafeBy: api.TimeOf(outlook.SafeBy),
		Basis:  orNull(text.Basis(outlook.Basis)),
		Cause:  orNull(outlook.Reason.Cause),
		Reason: orNull(text.Reason(outlook.Reason)),
	}
}
