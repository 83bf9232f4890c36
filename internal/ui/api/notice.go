package api

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Notice is what a webhook is sent, and a command reads.
type Notice struct {
	Text   string          `json:"text"`
	ID     int64           `json:"id" doc:"The same if it is delivered twice"`
	Kind   spec.NoticeKind `json:"kind" enum:"at_risk,late,failed,done,site"`
	At     spec.Time       `json:"at"`
	Job    *NoticeJob      `json:"job"`
	Site   *model.SiteName `json:"site"`
	Series *model.JobID    `json:"series" doc:"The one whose next run cannot be booked. The kind is then at_risk, and job is null"`
}

// NoticeJob is a job as it stood at a notice. Its command stays at home.
type NoticeJob struct {
	ID       model.JobID    `json:"id"`
	Name     *string        `json:"name"`
	State    model.JobState `json:"state"`
	Deadline spec.Time      `json:"deadline"`
	Finished spec.Time      `json:"finished"`
	Outlook  Forecast       `json:"outlook"`
	Tasks    TaskCounts     `json:"tasks"`
}

// Delivery is a notice with how far it has got. Its recipient is never part of it.
type Delivery struct {
	Notice
	Delivered bool      `json:"delivered"`
	Tries     int       `json:"tries"`
	Trouble   *string   `json:"trouble" doc:"Why the last try failed"`
	NextTry   spec.Time `json:"next_try" doc:"Null once it is delivered, or duly has given up"`
}
