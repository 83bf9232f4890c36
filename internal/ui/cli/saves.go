package cli

import (
	"fmt"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

// printSaves lists each attempt's newest checkpoint, or all that are on record.
func printSaves(o *output, attempts []api.Attempt, all bool, now time.Time) {
	var rows [][]string
	for _, attempt := range attempts {
		saves := attempt.Saves
		if !all {
			saves = saves[max(0, len(saves)-1):]
		}
		for _, save := range saves {
			signalled, took := "none", ""
			if p := save.Signalled; p != nil {
				signalled, took = processText(*p), text.Seconds(orZero(save.Took))
			}
			rows = append(rows, []string{
				text.TaskName(attempt), fmt.Sprint(attempt.Try), fmt.Sprint(save.Number), text.Clock(save.At.Time, now),
				text.Size(&save.Size), took, text.Seconds(save.Copied), signalled,
			})
		}
	}
	if len(rows) > 0 {
		o.printf("\n")
		o.table([]string{"TASK", "ATTEMPT", "SAVE", "AT", "SIZE", "TOOK", "COPIED IN", "SIGNALLED"}, rows)
	}
	printUnsaved(o, attempts)
}

func processText(p model.Process) string {
	return fmt.Sprintf("%s (pid %d)", text.Printable(p.Program), p.PID)
}

// printUnsaved says why attempts did not save when they should have.
func printUnsaved(o *output, attempts []api.Attempt) {
	heading := "\n" + o.paint(bad, "Not saved") + "\n"
	for _, attempt := range attempts {
		if attempt.SaveTrouble != nil {
			o.printf("%s  Task %s, attempt %d: %s\n", heading, text.TaskName(attempt), attempt.Try, text.Printable(*attempt.SaveTrouble))
			heading = ""
		}
	}
}
