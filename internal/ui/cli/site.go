package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

func (a *app) siteCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "site", Short: "Add, check and remove the places where tasks run"}
	cmd.AddCommand(a.siteAddCommand(), a.siteCheckCommand(), a.siteDrainCommand(), a.siteResumeCommand(), a.siteRemoveCommand())
	cmd.AddCommand(a.reporting(&cobra.Command{
		Use:               "ls",
		Aliases:           []string{"list"},
		Short:             "List the sites of sites.toml, with the use, load and record of each",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              action(a.listSites),
	}))
	return cmd
}

func (a *app) listSites(ctx context.Context, _ []string) error {
	sites, err := a.client.Sites(ctx)
	if err != nil {
		return err
	}
	if a.json {
		printJSON(a.out, sites)
		return nil
	}
	header := []string{"NAME", "KIND", "STATE", "RUNNING", "CPUS", "MEMORY", "GPUS", "SPEED", "LOAD", "FC", "SI", "DHC"}
	rows := make([][]string, len(sites))
	var heading string
	for i, site := range sites {
		var opinion string
		rows[i] = siteRow(site)
		heading, opinion = opinionOf(site)
		if heading != "" {
			rows[i] = append(rows[i], opinion)
		}
		rows[i] = append(rows[i], text.Printable(joined(",", site.Labels...)))
	}
	if heading != "" {
		header = append(header, heading)
	}
	a.out.table(append(header, "LABELS"), rows)
	for _, site := range sites {
		if site.Trouble != nil {
			a.err.printf("%s: %s\n", text.Printable(string(site.Name)), text.Printable(*site.Trouble))
		}
	}
	return nil
}

func siteRow(site api.Site) []string {
	var memory, gpus, load string
	if site.Memory != nil {
		memory = joined("/", text.Size(site.Used.Memory), text.Size(site.Memory))
	}
	if site.GPUs > 0 {
		gpus = fmt.Sprintf("%d/%d", site.Used.GPUs, site.GPUs)
	}
	if site.Load != nil {
		load = fmt.Sprintf("%.0f%%", *site.Load*100)
	}
	return []string{
		text.Printable(string(site.Name)), string(site.Kind), string(site.State), fmt.Sprint(site.Running),
		fmt.Sprintf("%d/%d", site.Used.CPUs, site.CPUs), memory, gpus, fmt.Sprintf("%.3g", site.Speed),
		load, fmt.Sprint(site.FC), fmt.Sprint(site.SI), fmt.Sprint(site.DHC),
	}
}

// opinionOf returns the policy's own column, if it has one. It is the same for every site.
func opinionOf(site api.Site) (heading, cell string) {
	switch {
	case site.Pheromone != nil:
		return "PHEROMONE", fmt.Sprintf("%.2f", *site.Pheromone)
	case site.CheckpointEvery != nil:
		return "CHECKPOINT", text.Seconds(*site.CheckpointEvery)
	default:
		return "", ""
	}
}
