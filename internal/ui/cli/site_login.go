package cli

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

// Logins opens and closes the connections that the daemon shares. It is the one
// thing that the command line does itself, since only it has a terminal.
type Logins interface {
	// Login may ask the user for a password, and complains to stderr.
	Login(ctx context.Context, site spec.Site, stderr *os.File) error
	Logout(ctx context.Context, site spec.Site) error
}

// routeOf returns as much of a site's entry as a login needs.
func routeOf(site api.Site) spec.Site {
	return spec.Site{Host: orZero(site.Host), SSHConfig: orZero(site.SSHConfig)}
}

func (a *app) login(ctx context.Context, site spec.Site) error {
	if site.Host == "" || isRemote() {
		return nil
	}
	if err := a.Logins(a.home).Login(ctx, site, a.err.file); err != nil {
		command := []string{"ssh", site.Host, "true"}
		if site.SSHConfig != "" {
			command = slices.Insert(command, 1, "-F", site.SSHConfig)
		}
		return fmt.Errorf("%w. See that `%s` works; if that asks anything, run this in a terminal", err, text.Command(command))
	}
	return nil
}

// logout closes a site's connection, unless one of the others shares it.
func (a *app) logout(ctx context.Context, site spec.Site, others []api.Site) error {
	shares := func(other api.Site) bool {
		return orZero(other.Host) == site.Host && orZero(other.SSHConfig) == site.SSHConfig
	}
	if site.Host == "" || isRemote() || slices.ContainsFunc(others, shares) {
		return nil
	}
	return a.Logins(a.home).Logout(ctx, site)
}
