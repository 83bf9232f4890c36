package spec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// saveSignals are the signals that may ask a task to save. Each can be caught, and either
// has no other use in a batch job or already means that the job should finish.
var saveSignals = []string{"USR1", "USR2", "HUP", "INT", "QUIT", "TERM", "ALRM", "URG", "WINCH", "XCPU", "TSTP"}

// ParseSaveTrigger reads a signal's name, in any case and with or without SIG, or "self".
func ParseSaveTrigger(text string) (model.SaveTrigger, error) {
	name := strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(text)), "SIG")
	switch {
	case strings.EqualFold(strings.TrimSpace(text), string(model.SavesItself)):
		return model.SavesItself, nil
	case slices.Contains(saveSignals, name):
		return model.SaveTrigger(name), nil
	case name == "KILL" || name == "STOP":
		return "", fmt.Errorf("no program can catch %s; use a signal such as USR1", name)
	case name != "" && strings.Trim(name, "0123456789") == "":
		return "", fmt.Errorf("signal %s differs from one system to the next; give its name, such as USR1", name)
	default:
		return "", fmt.Errorf("%.40q is no signal to save on; use one of %s, or self for a job that saves unasked", text, strings.Join(saveSignals, ", "))
	}
}
