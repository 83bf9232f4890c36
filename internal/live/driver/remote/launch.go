package remote

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/home"
)

// Launcher turns a shell on another machine into a far end, and first installs duly there if need be.
type Launcher struct {
	Host            string // as the user is told of it
	Workdir, Runner string // as in sites.toml
	Program         driver.Program
}

const (
	// mark precedes each answer of the host's shell.
	mark = "duly-says"
	// Opening is the script that sh must be started with. The rest is sent to it a
	// line at a time, each after the answer to the last, so that sh never reads
	// what is meant for a program.
	Opening = `echo ` + mark + ` $(uname -sm); exec sh`
	// StepLimit is how long the host may take over one step without progress.
	StepLimit = time.Minute
)

// Launch talks to a sh that was given Opening, until the far end has greeted.
// It calls stalled, which must end the stream, if a step takes longer than StepLimit.
func (l Launcher) Launch(from *bufio.Reader, to io.Writer, stalled func()) error {
	sh := &shell{from, to, time.AfterFunc(StepLimit, stalled)}
	defer sh.stalled.Stop()
	platform, err := sh.readUntil(mark)
	if err != nil {
		return err
	}
	path := remotePath(l.Runner)
	if l.Runner == "" {
		if path, err = l.install(sh, platform); err != nil {
			return err
		}
	}
	greeting, err := sh.ask(Greeting, "exec %s %s", path, shellescape.Quote(l.Program.Role))
	version, _, _ := strings.Cut(greeting, " ")
	switch {
	case err != nil || greeting == l.Program.Version+" "+wireFormat:
		return err
	case version == l.Program.Version:
		return fmt.Errorf("the runner on %s was built from other source than this duly; put the same build there", l.Host)
	case l.Runner == "":
		return fmt.Errorf("the runner for %s that lies beside this duly is %s, and this is %s; after an upgrade run `duly daemon stop`, else install the whole release again", l.Host, version, l.Program.Version)
	}
	return fmt.Errorf("the runner %s on %s is duly %s, and this is %s; put the same version there", l.Runner, l.Host, version, l.Program.Version)
}

// remotePath spells a path for the host's sh, as home.Resolve would read it there.
func remotePath(path string) string {
	if strings.HasPrefix(path, "/") {
		return shellescape.Quote(path)
	}
	return `"$HOME"/` + shellescape.Quote(home.Resolve(path, ".", "."))
}

// shell is the conversation with the host's sh.
type shell struct {
	from    *bufio.Reader
	to      io.Writer
	stalled *time.Timer
}

// DisconnectError says that the stream to the shell ended. The dialer finds out why.
type DisconnectError struct{ error }

func (sh *shell) Write(p []byte) (int, error) {
	sh.stalled.Reset(StepLimit)
	n, err := sh.to.Write(p)
	if err != nil {
		err = DisconnectError{err}
	}
	return n, err
}

// readUntil skips what banners and start-up files print, up to a line that holds
// mark. It returns the rest of that line.
func (sh *shell) readUntil(mark string) (string, error) {
	for {
		line, err := sh.from.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", DisconnectError{err}
		}
		if _, rest, found := strings.Cut(string(line), mark); found && err == nil {
			return strings.TrimSpace(rest), nil
		}
	}
}

// ask sends one line, and returns what follows mark in the answer.
func (sh *shell) ask(mark, format string, words ...any) (string, error) {
	if _, err := fmt.Fprintf(sh, format+"\n", words...); err != nil {
		return "", err
	}
	return sh.readUntil(mark)
}
