package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/driver/remote"
)

// dialer starts duly's far end at one host.
type dialer struct {
	route
	program driver.Program
}

const (
	// opening is all that the account's own shell reads, so that may be csh or fish.
	opening = `exec sh -c '` + remote.Opening + `'`
	// sshFailed is ssh's own exit code.
	sshFailed = 255
)

// loginRefused matches what ssh says when logging in again would not help.
var loginRefused = regexp.MustCompile(`Permission denied \(|Host key verification failed|Too many authentication failures|Authentication failed|password has expired`)

// noNetwork matches what ssh says, on Linux and on macOS, when the fault lies with this machine.
var noNetwork = regexp.MustCompile(`Network is unreachable|Network is down|Temporary failure in name resolution|nodename nor servname provided`)

// offlineError keeps the words of an error, and makes it match driver.ErrOffline.
type offlineError struct{ error }

func (offlineError) Is(target error) bool { return target == driver.ErrOffline }

// stream is a conn on which the far end runs.
type stream struct {
	*conn
	cancel context.CancelCauseFunc
}

func (s stream) Close() error {
	s.cancel(nil)
	s.wait()
	return nil
}

// Dial logs in, installs duly if need be, and starts it.
func (d *dialer) Dial(ctx context.Context) (io.ReadWriteCloser, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	c, err := d.start(ctx, opening)
	if err != nil {
		cancel(nil)
		return nil, err
	}
	s := stream{c, cancel}
	stalled := func() {
		cancel(fmt.Errorf("%s gave no answer for %v; check that `ssh %[1]s true` ends without asking anything", d.host, remote.StepLimit))
	}
	launcher := remote.Launcher{Host: d.host, Workdir: d.workdir, Runner: d.runner, Program: d.program}
	err = launcher.Launch(c.Reader, c.Writer, stalled)
	if err == nil {
		return s, nil
	}
	defer s.Close()
	if _, cut := errors.AsType[remote.DisconnectError](err); !cut {
		return nil, err
	}
	code, stderr := c.wait()
	message := driver.LastLines(stderr)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case loginRefused.Match(stderr):
		return nil, remote.RefusedError{Reason: fmt.Sprintf("cannot log in to %s unattended: %s", d.host, message)}
	case message == "" && code != sshFailed && d.runner != "":
		message = fmt.Sprintf("%s ended with code %d, and did not answer as duly does", d.runner, code)
	case message == "":
		message = fmt.Sprint("ssh ended with code ", code)
	}
	if code == sshFailed {
		err := fmt.Errorf("cannot reach %s: %s", d.host, message)
		if noNetwork.MatchString(message) {
			return nil, offlineError{err}
		}
		return nil, err
	}
	return nil, fmt.Errorf("cannot start duly on %s: %s. Check the site's workdir and runner in sites.toml", d.host, message)
}
