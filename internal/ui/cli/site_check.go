package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/duly-scheduler/duly/internal/input/config"
	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

func (a *app) siteCheckCommand() *cobra.Command {
	var patience time.Duration
	cmd := a.reporting(&cobra.Command{
		Use:   "check [NAME…]",
		Short: "Log in to sites, or all of them, and run a test task at each",
		Long: `Log in to sites, or all of them, and run a test task at each. ssh may ask for a
password here, and the daemon then uses that connection. It exits 1 if a site fails.`,
		ValidArgsFunction: a.completeSites(),
		RunE:              action(func(ctx context.Context, args []string) error { return a.checkSites(ctx, args, patience) }),
	})
	patienceFlag(cmd.Flags(), &patience)
	return cmd
}

func patienceFlag(flags *pflag.FlagSet, target *time.Duration) {
	*target = time.Minute
	parsed(flags, target, parsePatience, "patience", "the `DURATION` that the test task may wait in a batch queue (default 1m)")
}

func (a *app) checkSites(ctx context.Context, names []string, patience time.Duration) error {
	sites, err := a.client.Sites(ctx)
	if err == nil && len(names) > 0 {
		sites, err = pickSites(sites, names)
	}
	if err != nil {
		return err
	}
	var result error
	checkups := make([]api.Checkup, len(sites))
	for i, site := range sites {
		a.err.printf("Trying out %s.\n", text.Printable(string(site.Name)))
		if err := a.login(ctx, routeOf(site)); err != nil {
			checkups[i] = api.Checkup{Site: site, Check: api.Check{Result: api.CheckFailed, Trouble: new(err.Error())}}
		} else if checkups[i], err = a.client.CheckSite(ctx, site.Name, patience); err != nil {
			return err
		}
		verdict := "works"
		switch checkups[i].Check.Result {
		case api.CheckFailed:
			verdict, result = "does not work", exitFailed
		case api.CheckQueued:
			verdict = "takes jobs"
		case api.CheckPassed:
		}
		if !a.json {
			a.printCheckup(checkups[i], verdict)
		}
	}
	a.reportJSON(checkups)
	return result
}

// pickSites returns the named sites, or refuses all for a slip in one name.
func pickSites(sites []api.Site, names []string) (picked []api.Site, err error) {
	byName := map[string]api.Site{}
	var known []string
	for _, site := range sites {
		byName[string(site.Name)], known = site, append(known, string(site.Name))
	}
	for _, name := range names {
		site, ok := byName[name]
		if !ok {
			return nil, usageError{config.UnknownSite(name, known)}
		}
		picked = append(picked, site)
	}
	return picked, nil
}

func (a *app) printCheckup(c api.Checkup, verdict string) {
	var has, uses, test, drained string
	if found := c.Check.Found; found != nil {
		has, uses = resourcesText(*found), resourcesText(c.Resources)
		if uses == has || c.CPUs == 0 {
			uses = ""
		}
	}
	switch c.Check.Result {
	case api.CheckPassed:
		test = fmt.Sprintf("a task ran on %s, and took %s", text.Printable(orZero(c.Check.Node)), text.Seconds(orZero(c.Check.Took)))
	case api.CheckQueued:
		test = fmt.Sprintf("not run: it waited in the queue, and was cancelled. To wait longer: duly site check %s --patience 1h", text.Printable(string(c.Name)))
	case api.CheckFailed:
	}
	if c.Drained {
		drained = "it gets no tasks until: duly site resume " + text.Printable(string(c.Name))
	}
	a.out.printf("Site %s %s.\n", a.out.paint(strong, text.Printable(string(c.Name))), verdict)
	a.out.fields(field("Has", has), field("duly uses", uses), field("Test", test), field("Trouble", text.Printable(orZero(c.Check.Trouble))), field("Drained", drained))
}

func resourcesText(r api.Resources) string {
	var memory, gpus string
	if r.Memory != nil {
		memory = text.Size(r.Memory) + " of memory"
	}
	if r.GPUs > 0 {
		gpus = text.Count(r.GPUs, "GPU")
	}
	return text.Joined(", ", text.Count(r.CPUs, "CPU"), memory, gpus)
}
