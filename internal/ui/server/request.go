package server

import (
	"github.com/duly-scheduler/duly/internal/live/daemon"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

func preferenceOf(spec *model.JobSpec) api.Preference {
	if spec.PreferCost {
		return api.PreferCost
	}
	return api.PreferSpeed
}

func submissionOf(s api.Submission) daemon.Submission {
	return daemon.Submission{
		Name:    s.Name,
		Key:     s.Key,
		Command: plain(s.Command),
		Sweep:   s.Sweep,
		Dir:     string(s.Dir),
		Env:     plain(s.Env),
		Export:  plain(s.Export),
		In:      plain(s.In),
		Out:     plain(s.Out),
		Notify:  s.Notify,
		OnlyNew: s.OnlyNew,
		After:   s.After,
		Steps:   each(s.Steps, stepOf),
		DryRun:  s.DryRun,
		Spec: model.JobSpec{
			Needs:          model.Resources{CPUs: s.CPUs, Memory: s.Memory, GPUs: s.GPUs},
			NotBefore:      s.NotBefore.Or(0),
			Deadline:       s.Deadline.Or(model.Never),
			Takes:          s.Takes.Model(),
			Timeout:        model.Seconds(s.Timeout),
			Late:           s.LateRule,
			Confidence:     s.Confidence,
			RequirePromise: s.RequirePromise,
			PreferCost:     s.Prefer == api.PreferCost,
			Sites:          s.Sites,
			Labels:         s.Labels,
			Image:          s.Image,
			Retries:        s.Retries,
			MaxFails:       s.MaxFails,
			SaveCue:        s.Checkpoint,
			SaveEvery:      model.Seconds(s.CheckpointEvery),
			Once:           s.Once,
			Backups:        s.Backups,
		},
	}
}

func amendmentOf(a api.Amendment) daemon.Amendment {
	amendment := daemon.Amendment{
		Deadline:  orNull(a.Deadline.Or(0)),
		NotBefore: orNull(a.NotBefore.Or(0)),
		Takes:     orNull(a.Takes.Model()),
	}
	if a.NoDeadline {
		amendment.Deadline = new(model.Never)
	}
	return amendment
}
