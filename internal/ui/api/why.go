package api

import (
	"context"
	"fmt"
	"time"

	"github.com/duly-scheduler/duly/internal/live/daemon"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/say"
)

// Explanation says how a job stands, how it came to, and what would help.
type Explanation struct {
	Job      Job       `json:"job"`
	Waits    *Wait     `json:"waits" doc:"Null if none of its tasks waits"`
	Sites    []Site    `json:"sites" doc:"Those that it might use, but that take no work or are in trouble"`
	Spent    Spent     `json:"spent"`
	Unsaved  []Attempt `json:"unsaved" doc:"Some attempts whose last try at a checkpoint failed"`
	Remedies []Remedy  `json:"remedies"`
}

// Wait is why a job's next task has not started.
type Wait struct {
	Cause  model.Cause     `json:"cause" example:"occupied"`
	Reason string          `json:"reason" doc:"The cause in words"`
	Job    *model.JobID    `json:"job" doc:"The other job, if the cause names one"`
	Site   *model.SiteName `json:"site"`
	Until  Time            `json:"until" doc:"When that task is booked to start"`
}

// Spent divides the time from a job's submission to its end, or to now.
type Spent struct {
	Window   float64 `json:"window_seconds" doc:"It was not allowed to start yet"`
	Queued   float64 `json:"queued_seconds" doc:"Nothing of it ran"`
	Running  float64 `json:"running_seconds" doc:"An attempt ran that was neither lost nor failed"`
	Faults   Waste   `json:"faults" doc:"Attempts lost by a site's fault"`
	Failures Waste   `json:"failures" doc:"Attempts that failed by their own"`
}

// Waste is the attempts that came to nothing in one way.
type Waste struct {
	Alone    float64 `json:"seconds" doc:"The part of the job's time in which only such attempts ran"`
	Attempts int     `json:"attempts"`
	Ran      float64 `json:"attempt_seconds" doc:"Their run times, added up"`
	Last     *string `json:"last" doc:"What ended the newest, if that is more than an exit code"`
}

// Remedy is a command that would help.
type Remedy struct {
	Command string   `json:"command" example:"duly set 7 --by 2h"`
	Does    string   `json:"does"`
	Chance  *float64 `json:"chance" doc:"Of being on time after it. Null where that cannot be known beforehand"`
}

// Why explains a job.
func (c *Client) Why(ctx context.Context, ref spec.Ref) (Explanation, error) {
	return get[Explanation](ctx, c, jobPath(ref)+"/why")
}

func (r routes) why(ctx context.Context, in *JobPath) (Explanation, error) {
	why, err := r.daemon.Why(ctx, in.ref)
	if err != nil {
		return Explanation{}, err
	}
	spent := why.Spent
	answer := Explanation{
		Job: jobOf(why.Job, why.Now), Sites: each(why.Sites, SiteOf), Remedies: listed(remediesOf(why)),
		Unsaved: each(why.Unsaved, attemptOf),
		Spent: Spent{
			Window: spent.Window.Seconds(), Queued: spent.Queued.Seconds(), Running: spent.Running.Seconds(),
			Faults: wasteOf(spent.Faults), Failures: wasteOf(spent.Failures),
		},
	}
	if waits := why.Diagnosis.Waits; waits.Cause != "" {
		answer.Waits = &Wait{
			Cause: waits.Cause, Reason: say.Reason(waits), Job: orNull(waits.Job), Site: orNull(waits.Site), Until: timeOf(why.Diagnosis.Until),
		}
	}
	return answer, nil
}

func wasteOf(waste daemon.Waste) Waste {
	return Waste{Alone: waste.Alone.Seconds(), Attempts: waste.Attempts, Ran: waste.Ran.Seconds(), Last: orNull(waste.Last)}
}

// remediesOf lists the policy's advice, and then what helps under any policy.
func remediesOf(why daemon.Explanation) (remedies []Remedy) {
	job := why.Job
	add := func(chance *float64, does, command string) {
		remedies = append(remedies, Remedy{Command: "duly " + command, Does: does, Chance: chance})
	}
	for _, remedy := range why.Diagnosis.Remedies {
		switch remedy.Kind {
		case model.Postpone:
			if by := say.By(time.UnixMilli(int64(remedy.Deadline)), time.UnixMilli(int64(why.Now))); by != "" {
				add(&remedy.Chance, "Move its deadline", fmt.Sprint("set ", job.ID, " --by ", by))
			}
		case model.OpenWindow:
			add(&remedy.Chance, "Let it start now", fmt.Sprint("set ", job.ID, " --not-before now"))
		case model.CancelOther:
			add(&remedy.Chance, fmt.Sprintf("Cancel job %d, which is in its way", remedy.Job), fmt.Sprint("cancel ", remedy.Job))
		}
	}
	if job.Outlook.Reason.Cause == model.NoBasis {
		add(nil, "Get a forecast, with one task's run time in place of 10m", fmt.Sprint("set ", job.ID, " --takes 10m"))
	}
	for _, site := range why.Sites {
		if name := say.Command([]string{string(site.Name)}); site.Record.Drained {
			add(nil, "Let the site take work again", "site resume "+name)
		} else {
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
