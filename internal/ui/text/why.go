package text

import (
	"fmt"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// Obstacles says what an unfinished job waits for, and which of its sites are no help.
func Obstacles(why api.Explanation, now time.Time) (facts []Fact) {
	pause := JobPause(why.Job, now)
	if pause != "" {
		facts = append(facts, Fact{"Paused", pause})
	}
	if waits := why.Waits; waits != nil && waits.Cause != model.Paused && waits.Cause != model.PausedForJob {
		reason := Printable(waits.Reason)
		if waits.Until.After(now) {
			reason += "; booked for " + Moment(waits.Until, now)
		}
		facts = append(facts, Fact{"Waits", reason}, Fact{"Start", NotBefore(why.Job, now)})
	}
	if trouble := CopyTrouble(why.Job); trouble != "" {
		facts = append(facts, Fact{"Copy", trouble})
	}
	for _, site := range why.Sites {
		stands := fmt.Sprint(site.Name, " is ", site.State)
		if site.State == model.SiteUp {
			stands = fmt.Sprint(site.Name, " has trouble")
		}
		facts = append(facts, Fact{"Site", Printable(Joined(": ", stands, value(site.Trouble)))})
	}
	return facts
}

// CopyTrouble says what a job's outputs wait for at home, if anything.
func CopyTrouble(job api.Job) string {
	if job.CopyTrouble == nil {
		return ""
	}
	return Printable(*job.CopyTrouble) + " (duly keeps trying)"
}

// Spent divides a job's time, and gives the whole in seconds.
func Spent(spent api.Spent) (facts []Fact, total float64) {
	total = spent.Window + spent.Queued + spent.Running + spent.Faults.Alone + spent.Failures.Alone
	part := func(seconds float64, what string) string {
		if seconds == 0 {
			return ""
		}
		return Joined(" ", fmt.Sprintf("%s (%.0f%%)", Seconds(seconds), 100*seconds/total), what)
	}
	waste := func(w api.Waste, how string) string {
		if w.Attempts == 0 {
			return ""
		}
		text := Joined("; ", part(w.Alone, ""), fmt.Sprintf("%s %s, after running for %s", Count(w.Attempts, "attempt"), how, Seconds(w.Ran)))
		return Joined(". The last: ", text, Printable(value(w.Last)))
	}
	return []Fact{
		{"Window", part(spent.Window, "until it was allowed to start")},
		{"Queued", part(spent.Queued, "")},
		{"Running", part(spent.Running, "")},
		{"Faults", waste(spent.Faults, "lost with a site or worker")},
		{"Failures", waste(spent.Failures, "failed")},
	}, total
}

// Remedy says what a remedy does, and what it would bring.
func Remedy(remedy api.Remedy) string {
	if remedy.Chance == nil {
		return remedy.Does
	}
	return remedy.Does + ", for a chance of " + Chance(*remedy.Chance)
}
