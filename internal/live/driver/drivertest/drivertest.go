// Package drivertest is the one test suite that every driver must pass, and a
// rig that plays the daemon for it. The site must share this machine's files
// and processes, and have a POSIX shell.
package drivertest

import (
	"fmt"
	"os"
	"testing"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/runner"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// SiteName is what the site under test must be called.
const SiteName model.SiteName = "lab"

// Site is a site under test, which is new for each test.
type Site struct {
	// Connect returns a new driver for the site, as a daemon that starts would.
	Connect func() driver.Driver
	// Crash kills a worker's runner, and nothing else.
	Crash func(model.WorkerID) error
	// Exclusive says that a worker has its CPUs to itself.
	Exclusive bool
	// Traits are those of the site's kind.
	Traits spec.Traits
}

// Run runs the suite.
func Run(t *testing.T, newSite func(testing.TB) Site) {
	for name, test := range map[string]func(*Rig){
		"capacity":                        capacity,
		"life of a worker":                workerLife,
		"arguments arrive intact":         argumentsIntact,
		"environment and folder":          environmentAndFolder,
		"failures are explained":          failuresExplained,
		"orders start in turn":            ordersInTurn,
		"GPUs are not shared":             gpusNotShared,
		"withdraw and stop":               withdrawAndStop,
		"withdraw races start":            withdrawRacesStart,
		"files travel":                    filesTravel,
		"progress":                        progress,
		"logs can be followed":            logsFollowed,
		"logs keep head and tail":         logsCapped,
		"round trip is measured":          roundTripMeasured,
		"heartbeats bring the load":       heartbeatsBringLoad,
		"tasks outlive the daemon":        outliveDaemon,
		"collected orders are not re-run": collectedNotRerun,
		"nothing survives an attempt":     nothingSurvives,
		"nothing escapes at the end":      lastMomentEscape,
		"other attempts are spared":       othersSpared,
		"a dead runner leaves no twin":    deadRunner,
		"a pause by hand stops all":       pauseByHand,
		"a pause needs no daemon to end":  pauseOutlivesDaemon,
		"a pause ends with its runner":    runnerDiesInPause,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(NewRig(t, newSite(t)))
		})
	}
}

const runnerRole = "be-a-runner"

// Main is a TestMain that lets the test binary serve as a runner.
func Main(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != runnerRole {
		// Nobody sees a runner's exit code, so a data race there must end it.
		_ = os.Setenv("GORACE", "halt_on_error=1")
		m.Run()
	} else if err := runner.Main(os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

// RunnerCommand returns the command that starts a runner from a test binary that uses Main.
func RunnerCommand(tb testing.TB) []string {
	self, err := os.Executable()
	if err != nil {
		tb.Fatal(err)
	}
	return []string{self, runnerRole}
}
