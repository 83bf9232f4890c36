// Package notice tells people about jobs, series and sites. It decides who is
// told of what, stores each notice in the same commit as its cause, and hands it
// to a command or a webhook until a try succeeds. The layer above words it.
//
// The store drops a notice that it has had before, so nothing here remembers what was said.
package notice

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/duly-scheduler/duly/internal/live/environ"
	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

const (
	// The pauses between tries double from the first to the longest, and add up to about
	// a day. More tries would outlast longer outages, but deliver staler news.
	firstPause   = model.Second
	longestPause = model.Hour
	maxTries     = 36

	// maxSending bounds the commands and connections in use at once. With fewer, slow recipients delay the others.
	maxSending = 8
	// closeWait is how long a daemon that stops waits for the tries under way. One that is cut off may arrive twice.
	closeWait = 2 * time.Second
)

// Deps is what an Outbox needs. Its functions other than Deliver are called on the loop.
type Deps struct {
	Loop       loop.Loop
	Store      *store.Store
	Log        *slog.Logger
	DefaultDir string // is where the command in duly.toml runs

	JobEnvs, SeriesEnvs environ.Folder

	// Deliver words a notice, and makes one try to hand it over. If it is nil, notices are only stored.
	Deliver Deliver
	// Job returns the name and the address of a job that is unfinished as of the last commit.
	Job func(model.JobID) (name string, to Address)
	// CommandTried is called once a try of a job's own command is committed.
	CommandTried func(model.JobID)
}

// Deliver makes one try to hand a notice over. Its error is shown to users.
type Deliver func(context.Context, Address, store.Notice) error

// Outbox holds the notices of one daemon, and its methods are called on the loop. A
// recipient gets one notice at a time, so they arrive in order unless a try fails.
type Outbox struct {
	deps      Deps
	byDefault store.Default
	due       model.Time // is when a stored notice may next be due

	defaultWasWarned bool // says whether the default recipient wanted warnings at the last commit

	sending []spec.Recipient // have a try under way
	results chan result      // has room for all tries under way
	ready   chan struct{}
	ctx     context.Context // ends the tries
	cancel  context.CancelCauseFunc
}

// result is how one try went.
type result struct {
	entry store.OutboxEntry
	err   error
}

// Open returns an Outbox that goes on from what the store holds.
func Open(ctx context.Context, deps Deps) (*Outbox, error) {
	byDefault, err := deps.Store.Default(ctx)
	if err != nil {
		return nil, fmt.Errorf("read whom to notify: %w", err)
	}
	o := &Outbox{deps: deps, byDefault: byDefault, results: make(chan result, maxSending), ready: make(chan struct{}, 1)}
	o.ctx, o.cancel = context.WithCancelCause(context.Background())
	return o, nil
}

// Due returns when Send should next be called, or Never.
func (o *Outbox) Due() model.Time { return o.due }

// Ready receives when a try has ended, so that Collect has something to do.
func (o *Outbox) Ready() <-chan struct{} { return o.ready }

// Send starts the tries that are due. It reads the store, so it is called after a commit.
func (o *Outbox) Send() {
	now := o.deps.Loop.Now()
	for o.due <= now {
		skipped := slices.Clone(o.sending)
		if o.byDefault.Unknown {
			skipped = append(skipped, spec.DefaultRecipient)
		}
		entry, err := o.deps.Store.NextNotice(o.ctx, skipped)
		switch {
		case errors.Is(err, store.ErrNotFound) || len(o.sending) == maxSending || o.deps.Deliver == nil:
			o.due = model.Never
		case err != nil:
			o.deps.Log.Error("cannot read the notices", "error", err)
			o.due = now.Add(model.Minute)
		case entry.Due > now:
			o.due = entry.Due
		default:
			o.sending = append(o.sending, entry.To)
			go o.try(entry, o.addressOf(entry))
		}
	}
}

// addressOf looks the default up at each try, so that mending duly.toml also mends the notices that wait.
func (o *Outbox) addressOf(entry store.OutboxEntry) Address {
	if entry.To == spec.DefaultRecipient {
		return Address{To: cmp.Or(o.byDefault.To, spec.Nobody), Dir: o.deps.DefaultDir}
	}
	kept, err := o.submittersEnv(entry)
	env := kept.Variables.All()
	if err != nil || len(env) == 0 {
		env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}
	}
	return Address{To: entry.To, Dir: entry.Dir, Env: env}
}

// submittersEnv returns the environment in which a job's own command runs. That is never the daemon's.
func (o *Outbox) submittersEnv(entry store.OutboxEntry) (environ.Environment, error) {
	switch {
	case entry.Job != nil:
		return o.deps.JobEnvs.Load(entry.Job.ID)
	case entry.Series != nil:
		return o.deps.SeriesEnvs.Load(entry.Series.ID)
	}
	// One notice about a site serves all jobs with the same command and folder, so the oldest of them counts.
	for job := range o.deps.Loop.Core().Jobs() {
		if _, address := o.deps.Job(job.ID); address.To == entry.To && address.Dir == entry.Dir {
			return o.deps.JobEnvs.Load(job.ID)
		}
	}
	return environ.Environment{}, fs.ErrNotExist
}

// try runs on a goroutine of its own.
func (o *Outbox) try(entry store.OutboxEntry, address Address) {
	err := errors.New("duly.toml names nobody to notify")
	if address.To != spec.Nobody {
		err = o.deps.Deliver(o.ctx, address, entry.Notice)
	}
	o.results <- result{entry, err}
	select {
	case o.ready <- struct{}{}:
	default:
	}
}

// Collect adds the tries that have ended to the coming commit.
func (o *Outbox) Collect() {
	for len(o.results) > 0 {
		o.record(<-o.results)
	}
}

// Close ends the tries under way, and adds them to the coming commit.
func (o *Outbox) Close() {
	stop := func() { o.cancel(loop.ErrStopped) }
	defer stop()
	timer := time.AfterFunc(closeWait, stop)
	defer timer.Stop()
	for len(o.sending) > 0 {
		o.record(<-o.results)
	}
}

func (o *Outbox) record(r result) {
	entry, now := r.entry, o.deps.Loop.Now()
	o.sending = slices.DeleteFunc(o.sending, func(to spec.Recipient) bool { return to == entry.To })
	o.due = now
	entry.Delivery = store.Delivery{Due: model.Never, Tries: entry.Tries + 1}
	if r.err != nil {
		o.deps.Log.Warn("cannot deliver a notice", "notice", entry.ID, "kind", entry.Kind, "try", entry.Tries, "error", r.err)
		entry.Trouble = r.err.Error()
		if entry.Tries < maxTries {
			entry.Due = now.Add(min(firstPause<<(entry.Tries-1), longestPause))
		}
	}
	o.changes().Tried = append(o.changes().Tried, entry)
	if entry.Job != nil && IsOwnCommand(entry.To) {
		o.deps.Loop.AfterCommit(func() { o.deps.CommandTried(entry.Job.ID) })
	}
}

func (o *Outbox) changes() *store.NoticeChanges { return &o.deps.Loop.Batch().Notices }

// IsOwnCommand reports whether a job's recipient is a command of its own, which needs the job's environment.
func IsOwnCommand(to spec.Recipient) bool {
	return to != spec.DefaultRecipient && to != spec.Nobody && !to.IsWebhook()
}

// NeedsEnv reports whether a job's own command has a try to come. If the store cannot be read, it says yes.
func (o *Outbox) NeedsEnv(ctx context.Context, job model.JobID) bool {
	entries, err := o.deps.Store.Notices(ctx, job)
	return err != nil || slices.ContainsFunc(entries, func(e store.OutboxEntry) bool { return e.Due != model.Never && IsOwnCommand(e.To) })
}
