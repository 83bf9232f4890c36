package cli

import (
	"context"
	"fmt"
	"html"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/duly-scheduler/duly/internal/input/config"
	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

func (a *app) webCommand() *cobra.Command {
	var role api.Role
	var noOpen bool
	cmd := &cobra.Command{
		Use:   "web",
		Short: "Open the dashboard",
		Long: `Print a link that signs one browser in to the dashboard. On a desktop, open it.

Unless duly.toml sets listen, the daemon opens a free port on loopback, until it stops.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              action(func(ctx context.Context, _ []string) error { return a.web(ctx, role, !noOpen) }),
	}
	roleFlag(cmd, &role, "what the browser may do: `view|admin` (default: all that you may)")
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the link")
	return a.reporting(cmd)
}

func (a *app) web(ctx context.Context, role api.Role, open bool) error {
	link, err := a.client.Link(ctx, role)
	if err != nil {
		return err
	}
	if a.json {
		printJSON(a.out, link)
		return nil
	}
	address, err := url.Parse(link.URL)
	if err != nil {
		return err
	}
	a.out.printf("%s\n", text.Printable(link.URL))
	a.err.printf("This link signs one browser in with the role %s, until %s.\n", link.Role, text.Moment(link.Expires, time.Now()))
	switch {
	case os.Getenv("SSH_CONNECTION") != "" && config.IsLoopback(address.Hostname()):
		host, _ := os.Hostname()
		a.err.printf("On your own machine, first run `ssh -N -L %s:%s %s`.\n", address.Port(), address.Host, host)
	case open && a.out.terminal:
		if err := a.openBrowser(link.URL); err != nil {
			a.err.printf("Open it yourself, since no browser started: %s.\n", text.Printable(err.Error()))
		}
	}
	return nil
}

// openBrowser hands the link over in a private file, since anyone can read a command line.
func (a *app) openBrowser(link string) error {
	if err := a.home.Create(); err != nil {
		return err
	}
	path := filepath.Join(a.home.State, "web.html")
	page := fmt.Sprintf(`<!doctype html><meta http-equiv="refresh" content="0; url=%s"><title>duly</title>`, html.EscapeString(link))
	if err := os.WriteFile(path, []byte(page), privateFile); err != nil {
		return err
	}
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	return exec.Command(opener, path).Start()
}
