package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

func (a *app) tokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Make, list and revoke tokens for the API",
		Long: `Every request over TCP needs a token. One with the role view sees all jobs and
their logs. One with the role admin can run any command as the daemon's account.`,
	}
	role := api.View
	add := &cobra.Command{
		Use: "add NAME", Short: "Make a token, and print it this once", Args: oneToken, ValidArgsFunction: cobra.NoFileCompletions,
		Example: "  duly token add prometheus --role view",
		RunE:    action(func(ctx context.Context, args []string) error { return a.addToken(ctx, args[0], role) }),
	}
	roleFlag(add, &role, "what it may do: `view|admin` (default view)")
	cmd.AddCommand(a.reporting(add), a.reporting(&cobra.Command{
		Use: "ls", Short: "List the tokens", Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions, RunE: action(a.listTokens),
	}), a.reporting(&cobra.Command{
		Use: "rm NAME", Short: "Revoke a token, and pause its recurring jobs", Args: oneToken, ValidArgsFunction: cobra.NoFileCompletions, RunE: action(a.revokeToken),
	}))
	return cmd
}

func oneToken(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("`%s` takes the name of one token", cmd.CommandPath())
	}
	if strings.Trim(args[0], ".") == "" {
		return errors.New("a token's name starts with a letter or digit")
	}
	return nil
}

func roleFlag(cmd *cobra.Command, target *api.Role, usage string) {
	parsed(cmd.Flags(), target, func(text string) (api.Role, error) {
		role := api.Role(strings.ToLower(text))
		if role != api.View && role != api.Admin {
			return "", fmt.Errorf("%q is neither view nor admin", text)
		}
		return role, nil
	}, "role", usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("role", cobra.FixedCompletions([]string{string(api.View), string(api.Admin)}, cobra.ShellCompDirectiveNoFileComp)))
}

func (a *app) addToken(ctx context.Context, name string, role api.Role) error {
	token, err := a.client.AddToken(ctx, name, role)
	if err != nil {
		return err
	}
	if a.json {
		printJSON(a.out, token)
	} else {
		a.out.printf("%s\n", token.Secret)
	}
	power := "see all jobs and their logs"
	if role == api.Admin {
		power = "run any command as the daemon's account"
	}
	a.err.printf("It is not shown again. Whoever holds it can %s.\n", power)
	return nil
}

func (a *app) listTokens(ctx context.Context, _ []string) error {
	tokens, err := a.client.Tokens(ctx)
	switch {
	case err != nil:
		return err
	case a.json:
		printJSON(a.out, tokens)
	case len(tokens) == 0:
		a.err.printf("There are no tokens; `duly token add NAME` makes one.\n")
	default:
		var rows [][]string
		for _, token := range tokens {
			rows = append(rows, []string{text.Printable(token.Name), string(token.Role), text.Moment(token.Created, time.Now())})
		}
		a.out.table([]string{"NAME", "ROLE", "MADE"}, rows)
	}
	return nil
}

func (a *app) revokeToken(ctx context.Context, args []string) error {
	token, err := a.client.RevokeToken(ctx, args[0])
	if err != nil {
		return err
	}
	a.reportJSON(token)
	a.err.printf("Token %s is revoked, and its streams and browser sessions have ended.\n", text.Printable(token.Name))
	for _, series := range token.Paused {
		a.printSeriesTrouble(series)
		a.printSeriesRun(series)
	}
	return nil
}
