package engines

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"github.com/duly-scheduler/duly/internal/input/config"
	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/driver/drivertest"
	"github.com/duly-scheduler/duly/internal/live/driver/engines"
	"github.com/duly-scheduler/duly/internal/live/driver/ssh"
	"github.com/duly-scheduler/duly/internal/live/home"
	"github.com/duly-scheduler/duly/internal/live/runner"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/cli"
)

// hostsOf returns what a daemon or a command in h would connect with.
func hostsOf(tb testing.TB, h home.Home) *ssh.Hosts {
	ctx, cancel := context.WithCancel(context.WithoutCancel(tb.Context()))
	tb.Cleanup(cancel)
	return ssh.NewHosts(ctx, h, driver.Program{Path: program, Version: "(devel)", Role: cli.FarEndCommand})
}

func siteOf(tb testing.TB, entry string) spec.Site {
	sites, err := config.ReadSites("sites.toml", strings.NewReader(entry), engines.Specs())
	must(tb, err)
	return sites[0]
}

// The suite looks tasks up by pid, and the host has pids of its own. So the
// test runs itself there, and logs in from there to the same sshd.
func TestSSHContract(t *testing.T) {
	t.Parallel()
	host := commonHost(t)
	if os.Getenv(builtVariable) == "" {
		self, err := os.Executable()
		must(t, err)
		output, err := host.ssh(shellescape.QuoteCommand([]string{
			"env", builtVariable + "=" + program, "SSH_HOST_CONFIG=" + host.config(),
			self, "-test.v", "-test.parallel=4", "-test.timeout=5m", "-test.run=^" + t.Name() + "$",
		})).CombinedOutput()
		if passed := "--- PASS: " + t.Name() + "/"; err != nil || !strings.Contains(string(output), passed) || strings.Contains(string(output), "--- SKIP") {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	drivertest.Run(t, func(tb testing.TB) drivertest.Site {
		workdir := tb.TempDir()
		hosts := hostsOf(tb, home.At(tb.TempDir()))
		site := siteOf(tb, host.entry(string(drivertest.SiteName), fmt.Sprintf("workdir = %q\nrunner = %q", workdir, program)))
		return drivertest.Site{
			Connect: func() driver.Driver {
				d, err := hosts.Driver(site)
				must(tb, err)
				return d
			},
			Crash: func(id model.WorkerID) error {
				found, _ := filepath.Glob(fmt.Sprintf("%s/*/.spools/%d", workdir, id))
				if len(found) != 1 || runner.PID(spool.Dir(found[0])) == 0 {
					return errors.New("the runner has not begun")
				}
				return syscall.Kill(runner.PID(spool.Dir(found[0])), syscall.SIGKILL)
			},
		}
	})
}
