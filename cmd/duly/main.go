// Command duly gets batch jobs done by a deadline. This one binary is the
// command line, the daemon and the runner.
package main

import (
	"context"
	"os"
	"runtime/debug"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/driver/engines"
	"github.com/duly-scheduler/duly/internal/live/driver/remote"
	"github.com/duly-scheduler/duly/internal/live/driver/ssh"
	"github.com/duly-scheduler/duly/internal/live/home"
	"github.com/duly-scheduler/duly/internal/live/runner"
	"github.com/duly-scheduler/duly/internal/ui/cli"
)

func main() {
	os.Exit(cli.Main(cli.Program{
		Version: version(),
		Drivers: func(h home.Home) driver.Opener { return engines.Opener(installation(h)) },
		Logins:  func(h home.Home) cli.Logins { return ssh.NewHosts(context.Background(), h, installation(h).Program) },
		Runner:  runner.Main,
		FarEnd:  func(args []string) error { return engines.Serve(version(), cli.RunnerCommand, args) },
	}, os.Args[1:]))
}

func installation(h home.Home) driver.Installation {
	program := driver.Program{Path: h.Binary(), Others: remote.RunnerFolders(), Version: version(), Role: cli.FarEndCommand}
	return driver.Installation{Home: h, Program: program, RunnerCommand: cli.RunnerCommand}
}

// version is the tag or commit that the Go toolchain recorded.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "unknown"
}
