package daemon

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/environ"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// A job's own --notify command runs in the environment that its tasks get on this
// machine, and not in the daemon's. So that is kept until the job's notices have had their last try.

// noticeEnv returns the environment for the command of a job or series. If that is gone, the command gets only PATH and HOME.
func (d *Daemon) noticeEnv(letter Letter) []string {
	kept, err := d.loadNoticeEnv(letter)
	if env := kept.Variables.All(); err == nil && len(env) > 0 {
		return env
	}
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}
}

func (d *Daemon) loadNoticeEnv(letter Letter) (environ.Environment, error) {
	switch {
	case letter.Job != nil:
		return d.envs.Load(letter.Job.ID)
	case letter.Series != nil:
		return d.calendar.envs.Load(letter.Series.ID)
	}
	// A notice about a site goes once to all the jobs that have one command and folder.
	for _, id := range slices.Sorted(maps.Keys(d.jobs)) {
		if job := d.jobs[id]; job.Notify == letter.To && job.Dir == letter.Dir {
			return d.envs.Load(id)
		}
	}
	return environ.Environment{}, fs.ErrNotExist
}

func isOwnCommand(to spec.Recipient) bool {
	return to != spec.DefaultRecipient && to != spec.Nobody && !to.IsWebhook()
}

// owesNotice is hasCommandToRun for a job whose recipient is known, which spares most jobs the store.
func (d *Daemon) owesNotice(job model.JobID, to spec.Recipient) bool {
	return isOwnCommand(to) && d.hasCommandToRun(context.Background(), job)
}

// hasCommandToRun reports whether a job's own command has a try to come. In doubt it has.
func (d *Daemon) hasCommandToRun(ctx context.Context, job model.JobID) bool {
	letters, err := d.store.Notices(ctx, job)
	return err != nil || slices.ContainsFunc(letters, func(l Letter) bool { return l.Due != model.Never && isOwnCommand(l.To) })
}

// eraseNoticeEnvs erases the environments that were kept only for notices whose last try is now committed.
func (d *Daemon) eraseNoticeEnvs(tried []Letter) {
	ctx := context.Background()
	for _, l := range tried {
		if l.Job != nil && isOwnCommand(l.To) && !d.retriable(ctx, l.Job.ID) && !d.hasCommandToRun(ctx, l.Job.ID) {
			d.eraseEnv(l.Job.ID)
		}
	}
}
