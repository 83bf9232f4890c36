package server

import (
	"context"
	"fmt"
	"time"

	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

func (r routes) why(ctx context.Context, in *JobPath) (api.Explanation, error) {
	why, err := r.daemon.Queries.Why(ctx, in.ref)
	if err != nil {
		return api.Explanation{}, err
	}
	spent := why.Spent
	answer := api.Explanation{
		Job: jobOf(why.Job, why.Now), Sites: each(why.Sites, siteOf), Remedies: listed(remediesOf(why)),
		Unsaved: each(why.Unsaved, attemptOf),
		Spent: api.Spent{
			Window: spent.Window.Seconds(), Queued: spent.Queued.Seconds(), Running: spent.Running.Seconds(),
			Faults: wasteOf(spent.Faults), Failures: wasteOf(spent.Failures),
		},
	}
	if waits := why.Diagnosis.Waits; waits.Cause != "" {
		answer.Waits = &api.Wait{
			Cause: waits.Cause, Reason: text.Reason(waits), Job: orNull(waits.Job), Site: orNull(waits.Site), Until: spec.TimeOf(why.Diagnosis.Until),
		}
	}
	return answer, nil
}

func wasteOf(waste query.Waste) api.Waste {
	return api.Waste{Alone: waste.Alone.Seconds(), Attempts: waste.Attempts, Ran: waste.Ran.Seconds(), Last: orNull(waste.Last)}
}

// remediesOf lists the policy's advice, and then what helps under any policy.
func remediesOf(why query.Explanation) (remedies []api.Remedy) {
	job := why.Job
	add := func(chance *float64, does, command string) {
		remedies = append(remedies, api.Remedy{Command: "duly " + command, Does: does, Chance: chance})
	}
	if job.Pause.ByHand {
		add(nil, "Let it go on", fmt.Sprint("resume ", job.ID))
	}
	for _, remedy := range why.Diagnosis.Remedies {
		switch remedy.Kind {
		case model.Postpone:
			if by := text.By(time.UnixMilli(int64(remedy.Deadline)), time.UnixMilli(int64(why.Now))); by != "" {
				add(&remedy.Chance, "Move its deadline", fmt.Sprint("set ", job.ID, " --by ", by))
			}
		case model.OpenWindow:
			add(&remedy.Chance, "Let it start now", fmt.Sprint("set ", job.ID, " --not-before now"))
		case model.CancelOther:
			add(&remedy.Chance, fmt.Sprintf("Cancel job %d, which is in its way", remedy.Job), fmt.Sprint("cancel ", remedy.Job))
		}
	}
	if task := taskOf(job.Outlook.Stall); task != nil {
		add(nil, "See what the stalled task wrote last", "logs "+*task)
	}
	if job.Outlook.Reason.Cause == model.NoBasis {
		add(nil, "Get a forecast, with one task's run time in place of 10m", fmt.Sprint("set ", job.ID, " --takes 10m"))
	}
	for _, site := range why.Sites {
		if name := text.Command([]string{string(site.Name)}); site.Record.Drained {
			add(nil, "Let the site take work again", "site resume "+name)
		} else if site.CheckMayHelp {
			add(nil, "Test the site, and log in if it needs that", "site check "+name)
		}
	}
	if job.Tasks.Failed > 0 {
		add(nil, "See the errors", fmt.Sprint("logs ", job.ID, " --failed"))
	}
	if job.Ending == "" && job.Tasks.Failed+job.Tasks.Cancelled > 0 {
		add(nil, "Run again what failed or was stopped", fmt.Sprint("retry ", job.ID))
	}
	return remedies
}
