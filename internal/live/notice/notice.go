// Package notice hands a notice to a command or a webhook. The daemon decides
// when there is one and keeps it until then; the layer above words it.
package notice

import (
	"context"
	"fmt"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Notice is something that a person should hear of, as it stood at that moment.
// It has one subject: a job, a site or a series. It is stored as JSON.
type Notice struct {
	ID     int64           `json:"-"` // the same at every try, and never used twice
	Kind   spec.NoticeKind `json:"kind"`
	At     model.Time      `json:"at"`
	Job    *Job            `json:"job,omitempty"`
	Site   *Site           `json:"site,omitempty"`
	Series *Series         `json:"series,omitempty"`
}

// Job is one that is at risk, late, failed or done.
type Job struct {
	ID       model.JobID      `json:"id"`
	Name     string           `json:"name"`
	State    model.JobState   `json:"state"`
	Deadline model.Time       `json:"deadline"`
	Finished model.Time       `json:"finished"` // Never until it is over
	Outlook  model.Outlook    `json:"outlook"`
	Tasks    model.TaskCounts `json:"tasks"`
}

// Site is one that needs a person.
type Site struct {
	Name    model.SiteName `json:"name"`
	Trouble string         `json:"trouble"` // with what would help
}

// Series is one whose next run cannot be booked.
type Series struct {
	ID      model.JobID `json:"id"`
	Name    string      `json:"name"`
	Trouble string      `json:"trouble"`
}

// Address is where a notice goes.
type Address struct {
	To  spec.Recipient
	Dir string // that a command runs in
	// Env is a command's environment, or nil for the daemon's. It is secret, and is not stored with the address.
	Env []string
}

// Message is a notice in the form that its recipient gets.
type Message struct {
	JSON      []byte   // a webhook's body, and a command's stdin
	Variables []string // NAME=VALUE, for a command
}

// patience is how long a recipient has to take a message.
const patience = 30 * time.Second

// Send makes one try. Its error is fit to be shown: it holds neither the
// command nor the URL.
func Send(ctx context.Context, address Address, m Message) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("it took more than %v", patience))
	defer cancel()
	send, what := run, "command"
	if address.To.IsWebhook() {
		send, what = post, "webhook"
	}
	err := send(ctx, address, m)
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return fmt.Errorf("the %s failed: %w", what, err)
}
