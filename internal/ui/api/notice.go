package api

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/duly-scheduler/duly/internal/live/daemon"
	"github.com/duly-scheduler/duly/internal/live/notice"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/say"
)

// Notice is what a webhook is sent, and a command reads.
type Notice struct {
	Text   string          `json:"text"`
	ID     int64           `json:"id" doc:"The same if it is delivered twice"`
	Kind   spec.NoticeKind `json:"kind" enum:"at_risk,late,failed,done,site"`
	At     Time            `json:"at"`
	Job    *NoticeJob      `json:"job"`
	Site   *model.SiteName `json:"site"`
	Series *model.JobID    `json:"series" doc:"The one whose next run cannot be booked. The kind is then at_risk, and job is null"`
}

// NoticeJob is a job as it stood at a notice. Its command stays at home.
type NoticeJob struct {
	ID       model.JobID    `json:"id"`
	Name     *string        `json:"name"`
	State    model.JobState `json:"state"`
	Deadline Time           `json:"deadline"`
	Finished Time           `json:"finished"`
	Outlook  Forecast       `json:"outlook"`
	Tasks    TaskCounts     `json:"tasks"`
}

// Delivery is a notice with how far it has got. Its recipient is never part of it.
type Delivery struct {
	Notice
	Delivered bool    `json:"delivered"`
	Tries     int     `json:"tries"`
	Trouble   *string `json:"trouble" doc:"Why the last try failed"`
	NextTry   Time    `json:"next_try" doc:"Null once it is delivered, or duly has given up"`
}

// Notices lists the notices about a job, oldest first.
func (c *Client) Notices(ctx context.Context, job model.JobID) ([]Delivery, error) {
	return get[[]Delivery](ctx, c, jobPath(spec.Ref{ID: job})+"/notices")
}

func (r routes) notices(ctx context.Context, in *JobPath) ([]Delivery, error) {
	letters, err := r.daemon.Letters(ctx, in.ref)
	return each(letters, func(l daemon.Letter) Delivery {
		return Delivery{
			Notice: noticeOf(l.Notice), Delivered: l.Due == model.Never && l.Trouble == "",
			Tries: l.Tries, Trouble: orNull(l.Trouble), NextTry: timeOf(l.Due),
		}
	}), err
}

// chatEscapes keeps text from being read as a link or a mention, such as <!channel>.
var chatEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Deliver is a [daemon.Deliver].
func Deliver(ctx context.Context, address notice.Address, n notice.Notice) error {
	body := noticeOf(n)
	variables := []string{"DULY_NOTICE=" + string(n.Kind), "DULY_NOTICE_TEXT=" + body.Text}
	switch {
	case n.Job != nil:
		variables = append(variables, fmt.Sprint("DULY_NOTICE_JOB=", n.Job.ID), "DULY_NOTICE_NAME="+n.Job.Name)
	case n.Series != nil:
		variables = append(variables, fmt.Sprint("DULY_NOTICE_SERIES=", n.Series.ID), "DULY_NOTICE_NAME="+n.Series.Name)
	default:
		variables = append(variables, "DULY_NOTICE_SITE="+string(n.Site.Name))
	}
	if address.To.IsWebhook() {
		body.Text = chatEscapes.Replace(body.Text)
	}
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return notice.Send(ctx, address, notice.Message{JSON: append(text, '\n'), Variables: variables})
}

func noticeOf(n notice.Notice) Notice {
	body := Notice{ID: n.ID, Kind: n.Kind, At: timeOf(n.At)}
	switch job, series := n.Job, n.Series; {
	case job != nil:
		body.Job = &NoticeJob{
			ID: job.ID, Name: orNull(job.Name), State: job.State, Deadline: timeOf(job.Deadline), Finished: timeOf(job.Finished),
			Outlook: forecastOf(job.Outlook), Tasks: TaskCounts(job.Tasks),
		}
		body.Text = say.Text(fmt.Sprintf("Job %s %s", idAndName(job.ID, job.Name), body.Job.news(n.Kind, body.At.Time)))
	case series != nil:
		body.Series = &series.ID
		body.Text = say.Text(fmt.Sprintf("Series %s is at risk, with no run booked: %s. duly tries again each minute.", idAndName(series.ID, series.Name), series.Trouble))
	default:
		body.Site = &n.Site.Name
		body.Text = say.Text(fmt.Sprintf("Site %s needs you: %s.", n.Site.Name, n.Site.Trouble))
	}
	return body
}

func idAndName(id model.JobID, name string) string {
	return strings.TrimSpace(fmt.Sprint(id, " ", name))
}

// news goes on from the job's name. It may be read much later, so its times are whole dates.
func (j *NoticeJob) news(kind spec.NoticeKind, at time.Time) string {
	due, expected := say.Instant(j.Deadline.Time, at), ""
	if j.Outlook.Expect.Known() {
		expected = fmt.Sprintf(" Expect its end around %s.", say.Instant(j.Outlook.Expect.Time, at))
	}
	done := fmt.Sprintf("%d of %s done", j.Tasks.Done, say.Count(j.Tasks.Total, "task"))
	switch {
	case kind == spec.NoticeAtRisk:
		why := ""
		if j.Outlook.Reason != nil {
			why = ", since " + *j.Outlook.Reason
		}
		return fmt.Sprintf("is at risk: its chance of ending by %s is %s%s.%s `duly why %d` says what would help.",
			due, say.Chance(*j.Outlook.Chance), why, expected, j.ID)
	case kind == spec.NoticeLate && j.State == model.JobDropped:
		return fmt.Sprintf("is late, and was stopped at its deadline, %s, with %s.", due, done)
	case kind == spec.NoticeLate:
		return fmt.Sprintf("is late: it was due %s, and has %s.%s", due, done, expected)
	case kind == spec.NoticeFailed:
		return fmt.Sprintf("failed, with %s and %d failed. `duly logs %d --failed` says why.", done, j.Tasks.Failed, j.ID)
	case !j.Deadline.Known():
		return "is done."
	case j.Finished.After(j.Deadline.Time):
		return fmt.Sprintf("is done, %s late.", say.Span(j.Finished.Sub(j.Deadline.Time)))
	default:
		return fmt.Sprintf("is done, with %s to spare.", say.Span(j.Deadline.Sub(j.Finished.Time)))
	}
}
