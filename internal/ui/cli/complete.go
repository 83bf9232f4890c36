package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/client"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

const (
	completionPatience = time.Second
	completionJobs     = 100
)

// completer completes from what a daemon that is already up answers quickly.
func (a *app) completer(ask func(context.Context, *client.Client) []cobra.Completion) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
		defer cancel()
		var choices []cobra.Completion
		for _, choice := range ask(ctx, a.clientWithoutStart()) {
			if strings.HasPrefix(choice, typed) {
				choices = append(choices, choice)
			}
		}
		return choices, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// Which jobs to complete.
var (
	anyJob        = api.Listing{Limit: completionJobs}
	unfinishedJob = api.Listing{Limit: completionJobs, Unfinished: true}
)

func (a *app) completeJobs(listing api.Listing) cobra.CompletionFunc {
	return a.completer(func(ctx context.Context, client *client.Client) (choices []cobra.Completion) {
		list, _ := client.Jobs(ctx, listing)
		named := map[string]bool{"": true}
		for _, job := range list.Jobs {
			about := fmt.Sprintf("%s: %s", job.State, shorten(text.Command(job.Command), commandWidth))
			choices = append(choices, cobra.CompletionWithDesc(fmt.Sprint(*job.ID), about))
			if name := text.Printable(orZero(job.Name)); !named[name] {
				choices, named[name] = append(choices, cobra.CompletionWithDesc(name, about)), true
			}
		}
		return choices
	})
}

func (a *app) completeSites() cobra.CompletionFunc {
	return a.completer(func(ctx context.Context, client *client.Client) (choices []cobra.Completion) {
		sites, _ := client.Sites(ctx)
		for _, site := range sites {
			choices = append(choices, text.Printable(string(site.Name)))
		}
		return choices
	})
}
