package cli

import (
	"context"
	"os"
	"strings"

	"github.com/duly-scheduler/duly/internal/live/process"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// inherit gives a job's tasks this process's environment and settings. The variables that the job
// has already count in place of those. On another machine only the umask has a meaning.
func inherit(job *spec.Job) {
	job.Umask = string(process.OwnUmask())
	if !isRemote() {
		job.Env = append(os.Environ(), job.Env...)
		job.Process = spec.Attributes(process.Own())
	}
}

// submitAsSelf submits a job whose tasks have this process's environment and settings.
func (a *app) submitAsSelf(ctx context.Context, job spec.Job) (api.Receipt, error) {
	inherit(&job)
	receipt, err := a.client.Submit(ctx, job)
	a.warnOfUnmet(receipt)
	return receipt, err
}

func (a *app) warnOfUnmet(receipt api.Receipt) {
	if len(receipt.UnmetSettings) > 0 {
		a.err.printf("Tasks on the daemon's machine cannot get all your settings, because of how it was started: %s. "+
			"After `duly daemon stop`, the next command starts one with yours.\n", strings.Join(receipt.UnmetSettings, "; "))
	}
}
