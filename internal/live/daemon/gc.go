package daemon

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/duly-scheduler/duly/internal/input"
	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

const (
	// DefaultAge is how old things must be for a gc that is given no age, by its caller or by duly.toml.
	DefaultAge  = 30 * model.Day
	upkeepEvery = time.Hour
)

// Leftover is a kind of thing that gc removes.
type Leftover string

// The kinds of leftover, as in [input.Retention].
const (
	OldJobs        Leftover = "jobs"
	OldLogs        Leftover = "logs"
	OldCheckpoints Leftover = "checkpoints"
	OldRemote      Leftover = "remote"
)

// Leftovers lists the kinds.
func Leftovers() []Leftover { return []Leftover{OldJobs, OldLogs, OldCheckpoints, OldRemote} }

// Collection asks for a gc.
type Collection struct {
	OlderThan *model.Duration // nil for what duly.toml says, else DefaultAge
	Only      []Leftover      // all kinds if empty
	DryRun    bool
}

// Collected is what a gc removed, or in a dry run would remove.
type Collected struct {
	Ages        input.Retention
	Jobs, Tasks int // a pipeline is one job
	Needed      int // jobs that are old enough, but that a job or a notice still needs
	Logs        files.Freed
	Checkpoints files.Freed
	Sites       []SweptSite
}

// Collect removes what has ended long enough ago. It takes many short turns of
// the loop, and wherever it is cut off, the next one carries on.
func (d *Daemon) Collect(ctx context.Context, c Collection) (Collected, error) {
	keep, err := d.retention(ctx)
	if err != nil {
		return Collected{}, err
	}
	fallback := cmp.Or(keep.Jobs, new(DefaultAge))
	if keep.Jobs == nil && keep.Logs != nil {
		keep.Jobs = new(max(DefaultAge, *keep.Logs)) // a job takes its logs with it
	}
	age := func(of Leftover, set *model.Duration) *model.Duration {
		if len(c.Only) > 0 && !slices.Contains(c.Only, of) {
			return nil
		}
		return cmp.Or(c.OlderThan, set, fallback)
	}
	collected, err := d.collect(ctx, input.Retention{
		Jobs: age(OldJobs, keep.Jobs), Logs: age(OldLogs, keep.Logs),
		Checkpoints: age(OldCheckpoints, keep.Checkpoints), Remote: age(OldRemote, keep.Remote),
	}, c.DryRun)
	if c.OlderThan != nil && collected.Ages.Logs != nil && !c.DryRun {
		err = errors.Join(err, d.removeLogsOfUnfinished(ctx, *c.OlderThan, &collected.Logs))
	}
	return collected, err
}

// retention refuses to go by an earlier duly.toml: the broken one may ask to keep more.
func (d *Daemon) retention(ctx context.Context) (input.Retention, error) {
	return read(ctx, d, func() (input.Retention, error) { return d.setup.settings.Keep, d.setup.problem })
}

// Upkeep applies the retention in duly.toml, now and every hour, until ctx ends.
func (d *Daemon) Upkeep(ctx context.Context) {
	for {
		keep, err := d.retention(ctx)
		if err == nil && keep != (input.Retention{}) {
			var c Collected
			if c, err = d.collect(ctx, keep, false); c.Jobs+c.Logs.Items+c.Checkpoints.Items > 0 {
				d.config.Log.Info("removed by the retention in duly.toml", "jobs", c.Jobs, "logs", c.Logs.Items, "checkpoints", c.Checkpoints.Items)
			}
			if err != nil && ctx.Err() == nil {
				d.config.Log.Warn("cannot apply the retention in duly.toml", "error", err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(upkeepEvery):
		}
	}
}

func (d *Daemon) collect(ctx context.Context, ages input.Retention, dryRun bool) (Collected, error) {
	d.collecting.Lock()
	defer d.collecting.Unlock()
	c := &collector{Daemon: d, dryRun: dryRun, Collected: Collected{Ages: ages}}
	if err := c.makeRoom(ctx); err != nil {
		return c.Collected, err
	}
	// Files come before litter, since deleting rows needs some room on the disk.
	err := errors.Join(c.removeJobs(ctx), c.removeLogs(ctx), c.removeKeptForRetries(ctx), c.clearLitter(ctx), c.sweepSites(ctx))
	if err != nil {
		return c.Collected, err
	}
	return c.Collected, nil
}

// collector is one gc under way.
type collector struct {
	*Daemon
	Collected
	renameErr error
	dryRun    bool
	doomed    []model.JobID // in a dry run, the jobs whose logs would go
}
