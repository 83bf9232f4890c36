package config

import (
	"github.com/duly-scheduler/duly/internal/input/tomlfile"
	"github.com/duly-scheduler/duly/internal/input/value"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Retention says how long each kind of leftover is kept. Nil is for ever.
type Retention struct {
	Jobs        *model.Duration // in the store, after their end
	Logs        *model.Duration // likewise; they also go with their job
	Checkpoints *model.Duration // of tasks that failed or were cancelled
	Remote      *model.Duration // what duly has left at the sites
}

// ParseAge reads a length of time, which may be 0.
func ParseAge(s string) (model.Duration, error) { return value.ParseDurationOrZero(s) }

// readRetention refuses 0, which elsewhere so often means for ever.
func readRetention(v tomlfile.Value) (*model.Duration, error) {
	d, err := v.Duration()
	return &d, err
}
