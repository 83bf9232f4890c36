package spec

import (
	"errors"
	"slices"
)

// Recurrence is when a job recurs, as its user wrote it.
type Recurrence struct {
	Cron string `json:"cron" example:"0 22 * * *" doc:"The five fields of a crontab line, or a word such as @daily"`
	Zone string `json:"zone" example:"Europe/Berlin" doc:"Whose clocks cron and by go by"`
	By   string `json:"by,omitempty" example:"06:00" doc:"The deadline, read anew from the time of each run"`
}

// CheckRecurs refuses the options that can hold for one run only.
func (j *Job) CheckRecurs() error {
	switch {
	case j.NotBefore.Known() || j.Deadline.Known():
		return errors.New("each run gets its start from the schedule, and its deadline from --by; leave out --not-before and any fixed deadline")
	case len(j.After) > 0:
		return errors.New("--after names jobs that run once; to order recurring work, make it the steps of a job file")
	case j.OnlyNew:
		return errors.New("a series reads its tasks once, so --only-new would leave later runs nothing to do; leave it out")
	}
	for _, step := range j.Steps {
		if err := step.Job.CheckRecurs(); err != nil {
			return step.Wrap(err)
		}
	}
	return nil
}

// SeriesTemplate returns what every run of a series has in common, for the store.
// That leaves out the key, and the environment, which may hold secrets.
func (j Job) SeriesTemplate() Job {
	j.Key = ""
	j.Env = nil
	j.ProcessSettings = ProcessSettings{}
	j.Steps = slices.Clone(j.Steps)
	for i := range j.Steps {
		j.Steps[i].Job = j.Steps[i].Job.SeriesTemplate()
	}
	return j
}
