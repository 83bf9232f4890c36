package server

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"

	"github.com/adrg/xdg"
	"github.com/danielgtaylor/huma/v2"

	"github.com/duly-scheduler/duly/internal/live/daemon"
	"github.com/duly-scheduler/duly/internal/live/process"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// accountVariables are what a login would set. The rest of the daemon's
// environment is whatever shell started it, and may hold its owner's secrets.
var accountVariables = []string{"HOME", "USER", "LOGNAME", "SHELL", "PATH", "LANG", "TZ"}

// environment returns what tasks inherit when a caller gives env. One that comes
// over TCP may be on another machine, whose PATH and HOME mean nothing here.
func (c Caller) environment(env []string) []string {
	if !c.remote {
		return env
	}
	var account []string
	for _, name := range accountVariables {
		if value, set := os.LookupEnv(name); set {
			account = append(account, name+"="+value)
		}
	}
	return append(account, env...)
}

// submits completes a submission with what follows from who makes it.
func (c Caller) submits(asked api.Submission) (daemon.Submission, error) {
	s := submissionOf(asked)
	s.Token, s.Env, s.Dir = c.Token, c.environment(s.Env), cmp.Or(s.Dir, xdg.Home)
	settings, err := processSettingsOf(asked.ProcessSettings)
	s.Process = settings
	err = cmp.Or(err, c.checkFolder(s.Dir))
	for i := range s.Steps {
		step := &s.Steps[i]
		step.Dir = cmp.Or(step.Dir, s.Dir)
		err = cmp.Or(err, c.checkFolder(step.Dir))
	}
	return s, err
}

// retries is submits for a retry.
func (c Caller) retries(asked api.Retry) (rerun daemon.Rerun, err error) {
	rerun = daemon.Rerun{Env: plain(asked.Env), Export: plain(asked.Export), FreshEnv: asked.FreshEnv, StartOver: asked.StartOver, Token: c.Token}
	if asked.FreshEnv {
		rerun.Env = c.environment(rerun.Env)
		rerun.Process, err = processSettingsOf(asked.ProcessSettings)
	} else if !reflect.ValueOf(asked.ProcessSettings).IsZero() {
		err = huma.Error422UnprocessableEntity("a retry keeps the job's umask and process; leave them out, or set fresh_env")
	}
	return rerun, err
}

func processSettingsOf(p api.ProcessSettings) (process.Settings, error) {
	if err := p.Process.Check(); err != nil {
		return process.Settings{}, huma.Error422UnprocessableEntity("process: " + err.Error())
	}
	return process.Settings{Umask: cmp.Or(p.Umask, process.PrivateUmask), Attributes: p.Process}, nil
}

// unmetSettings says which of a submitter's settings the kernel will refuse to tasks on this machine.
func unmetSettings(settings process.Settings) []string {
	starter, _ := settings.Attributes.Starter() // the runner tries again, and its failure is the task's
	return listed(starter.Unmet)
}

// checkFolder looks for a caller that cannot. The daemon refuses a relative path itself.
func (c Caller) checkFolder(dir string) error {
	if !c.remote || !filepath.IsAbs(dir) {
		return nil
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return huma.Error422UnprocessableEntity(fmt.Sprintf("the daemon's machine has no folder %.200q to run in; name one that it has, as in `--dir %s`", dir, xdg.Home))
	}
	return nil
}
