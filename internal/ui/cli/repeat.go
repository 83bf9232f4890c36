package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// repeatsAnnotation marks a flag that has its own rule for being given twice.
const repeatsAnnotation = "duly_repeats"

// allowRepeats lets a declared flag be given several times.
func allowRepeats(flags *pflag.FlagSet, name string) {
	cobra.CheckErr(flags.SetAnnotation(name, repeatsAnnotation, []string{"true"}))
}

// refuseRepeats makes it an error to give two values to any other flag of cmd
// and the commands below it. The last would otherwise win in silence.
func refuseRepeats(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		switch {
		case flag.Name == "env":
			beforeSet(flag, oneValueForEachVariable())
		case flag.Annotations[repeatsAnnotation] == nil:
			beforeSet(flag, oneValue(flag))
		}
	})
	for _, child := range cmd.Commands() {
		refuseRepeats(child)
	}
}

func oneValue(flag *pflag.Flag) func(text string) error {
	var earlier string
	return func(text string) error {
		if flag.Changed && text != earlier {
			return errors.New("it is given twice, with different values; keep one")
		}
		earlier = text
		return nil
	}
}

func oneValueForEachVariable() func(text string) error {
	earlier := map[string]string{}
	return func(text string) error {
		name, _, _ := strings.Cut(text, "=")
		if earlier[name] != "" && earlier[name] != text {
			return fmt.Errorf("%s is given twice, with different values; keep one", name)
		}
		earlier[name] = text
		return nil
	}
}

// beforeSet has observe see each value of a flag before the flag takes it.
func beforeSet(flag *pflag.Flag, observe func(text string) error) {
	flag.Value = observedValue{flag.Value, observe}
}

type observedValue struct {
	pflag.Value
	observe func(text string) error
}

func (v observedValue) Set(text string) error {
	if err := v.observe(text); err != nil {
		return err
	}
	return v.Value.Set(text)
}
