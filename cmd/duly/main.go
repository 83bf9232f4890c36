// Command duly gets batch jobs done by a deadline. This one binary is the
// command line, the daemon and the runner.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/duly-scheduler/duly/internal/input/config"
	"github.com/duly-scheduler/duly/internal/live/daemon"
	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/driver/kube"
	"github.com/duly-scheduler/duly/internal/live/driver/local"
	"github.com/duly-scheduler/duly/internal/live/driver/remote"
	"github.com/duly-scheduler/duly/internal/live/driver/slurm"
	"github.com/duly-scheduler/duly/internal/live/driver/ssh"
	"github.com/duly-scheduler/duly/internal/live/home"
	"github.com/duly-scheduler/duly/internal/live/runner"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/cli"
)

func main() {
	os.Exit(cli.Main(cli.Program{Version: version(), Drivers: drivers, Logins: logins, Pin: pin, Runner: runner.Main, FarEnd: farEnd}, os.Args[1:]))
}

func program(h home.Home) remote.Program {
	return remote.Program{Path: h.Binary(), Others: runnerFolders(), Version: version(), Role: cli.FarEndCommand}
}

// runnerFolders is where an archive and a .deb keep the builds for other platforms.
func runnerFolders() []string {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return nil
	}
	return []string{filepath.Join(self, "../runners"), filepath.Join(self, "../../lib/duly/runners")}
}

func sshHosts(h home.Home) *ssh.Hosts { return ssh.NewHosts(context.Background(), h, program(h)) }

func pin(draft config.SiteDraft) {
	if draft.Kind == spec.KindKubernetes {
		kube.Pin(draft.Keys)
	}
}

func logins(h home.Home) cli.Logins { return sshHosts(h) }

func drivers(h home.Home) map[spec.SiteKind]daemon.OpenDriver {
	hosts, clusters := sshHosts(h), kube.NewClusters(context.Background(), h, program(h))
	overSSH := func(site spec.Site) (driver.Driver, error) { return hosts.Driver(site) }
	return map[spec.SiteKind]daemon.OpenDriver{
		spec.KindLocal: func(site spec.Site) (driver.Driver, error) {
			return local.New(site.Name, h.Spools(), []string{h.Binary(), cli.RunnerCommand}).WithGPUDevices(site.GPUDevices), nil
		},
		spec.KindSSH: overSSH,
		spec.KindSlurm: func(site spec.Site) (driver.Driver, error) {
			if site.Host != "" {
				return overSSH(site)
			}
			return slurm.Here(site, h, cli.RunnerCommand)
		},
		spec.KindKubernetes: func(site spec.Site) (driver.Driver, error) { return clusters.Driver(site) },
	}
}

// farEnd serves a site on its host, or in one of its pods. Given a spool, it is that pod's first process.
func farEnd(args []string) error {
	if len(args) == 1 {
		return kube.Keep(spool.Dir(args[0]))
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return ssh.Serve(remote.Server{Version: version(), Folder: farFolder, Open: func(place remote.Place) (driver.Driver, error) {
		switch place.Site.Kind {
		case spec.KindSSH:
			return ssh.OpenHost(place, []string{self, cli.RunnerCommand})
		case spec.KindKubernetes:
			return ssh.OpenHost(place, kube.Announced(place.Site.Workdir, []string{self, cli.RunnerCommand}))
		case spec.KindSlurm:
			folder, err := ssh.Folder(place)
			if err != nil {
				return nil, err
			}
			return slurm.New(slurm.Config{Site: place.Site, Spools: filepath.Join(folder, "spools"), Runner: []string{self, cli.RunnerCommand}, Env: os.Environ()})
		default:
			return nil, fmt.Errorf("a site of kind %q cannot be reached through ssh", place.Site.Kind)
		}
	}})
}

// farFolder is where tasks without files run. In a pod, that is the image's WORKDIR.
func farFolder(place remote.Place) (string, error) {
	if place.Site.Kind == spec.KindKubernetes {
		return os.Getwd()
	}
	return ssh.Folder(place)
}

// version is the tag or commit that the Go toolchain recorded.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "unknown"
}
