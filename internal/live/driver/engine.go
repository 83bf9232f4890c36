package driver

import (
	"slices"
	"strings"

	"github.com/duly-scheduler/duly/internal/live/home"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Engine is one kind of site: its description, and how its drivers are opened.
// Each driver package declares one, and package engines lists them.
type Engine struct {
	spec.Engine
	// Opener returns the function that opens this engine's sites in the daemon.
	// It is not used for a site with a host, which is opened there by OpenRemote.
	Opener func(Installation) Opener
	// OpenRemote opens a site on its host, or in one of its pods.
	OpenRemote func(RemoteSite) (Driver, error)
	// CompleteKeys, if set, adds to a new site's keys the defaults that only the
	// environment of `duly site add` can tell.
	CompleteKeys func(keys map[string]string)
}

// Opener returns a site's driver, or says what is wrong with its entry. It does not connect.
type Opener func(spec.Site) (Driver, error)

// Installation is the duly that the daemon runs.
type Installation struct {
	Home          home.Home
	Program       Program
	RunnerCommand string // the argument that makes duly a runner
}

// Program is the duly that is to run at the far end.
type Program struct {
	Path    string   // on this machine
	Others  []string // folders that may hold it for other platforms, as duly-linux-arm64
	Version string
	Role    string // the argument that makes it serve
}

// RemoteSite is a site as duly sees it on the site's own host.
type RemoteSite struct {
	Site     spec.Site
	DaemonID string   // keeps apart the daemons that share an account
	Dir      string   // an existing folder for all that this daemon keeps of the site
	Runner   []string // the command that starts a runner
}

// LastLines returns the last few lines of a program's output as one, for an error message.
// It leaves out the warnings about old key exchanges, which OpenSSH 10.1 and later print after each login.
func LastLines(text []byte) string {
	const maxBytes, maxLines = 4096, 3
	text = text[max(0, len(text)-maxBytes):]
	lines := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\r' || r == '\n' })
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "** ") })
	return strings.TrimSuffix(strings.Join(lines[max(0, len(lines)-maxLines):], " "), ".")
}
