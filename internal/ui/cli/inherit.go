package cli

import (
	"context"
	"os"
	"strings"

	"github.com/duly-scheduler/duly/internal/live/process"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// inherited is what a job's tasks get of this process's environment.
func inherited() []string {
	if isRemote() {
		return nil
	}
	return os.Environ()
}

// inheritedSettings is what else they get of this process. On another machine only its umask has a meaning.
func inheritedSettings() api.ProcessSettings {
	settings := api.ProcessSettings{Umask: process.OwnUmask()}
	if !isRemote() {
		settings.Process = process.Own()
	}
	return settings
}

// submitAsSelf submits a job whose tasks have this process's settings.
func (a *app) submitAsSelf(ctx context.Context, s api.Submission) (api.Receipt, error) {
	s.ProcessSettings = inheritedSettings()
	receipt, err := a.client.Submit(ctx, s)
	a.warnOfUnmet(receipt)
	return receipt, err
}

func (a *app) warnOfUnmet(receipt api.Receipt) {
	if len(receipt.UnmetSettings) > 0 {
		a.err.printf("Tasks on the daemon's machine cannot get all your settings, because of how it was started: %s. "+
			"After `duly daemon stop`, the next command starts one with yours.\n", strings.Join(receipt.UnmetSettings, "; "))
	}
}
