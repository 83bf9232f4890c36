package daemon

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/duly-scheduler/duly/internal/live/notice"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

const (
	// The pauses between tries double from the first to the longest, which comes to about a day.
	firstPause   = model.Second
	longestPause = model.Hour
	mostTries    = 36

	mostDeliveries = 8 // at once
	// lastCall is how long a daemon that stops waits for deliveries, which would otherwise be made twice.
	lastCall = 2 * time.Second
)

// Deliver words a notice, and makes one try to hand it over. Its error is shown to users.
type Deliver func(context.Context, notice.Address, notice.Notice) error

var errNoDefault = errors.New("duly.toml names nobody to notify")

// post delivers the stored notices beside the loop. A recipient gets one at a
// time, so they arrive in order unless a try fails.
type post struct {
	fallback store.Default
	next     model.Time // when a letter may be due
	busy     []spec.Recipient
	results  chan tried    // has room for all that are under way
	bell     chan struct{} // rings after each result
	life     context.Context
	end      context.CancelFunc
}

// tried is a letter after a try.
type tried struct {
	Letter
	err error
}

func newPost() post {
	life, end := context.WithCancelCause(context.Background())
	return post{results: make(chan tried, mostDeliveries), bell: make(chan struct{}, 1), life: life, end: func() { end(ErrStopped) }}
}

// collectPost has the coming commit record the tries that have ended.
func (d *Daemon) collectPost() {
	for len(d.post.results) > 0 {
		d.recordTry(<-d.post.results)
	}
}

func (d *Daemon) recordTry(t tried) {
	d.post.busy = slices.DeleteFunc(d.post.busy, func(to spec.Recipient) bool { return to == t.To })
	t.Delivery = store.Delivery{Due: model.Never, Tries: t.Tries + 1}
	if t.err != nil {
		if t.Trouble = t.err.Error(); t.Tries < mostTries {
			t.Due = d.now.Add(min(firstPause<<(t.Tries-1), longestPause))
		}
		d.config.Log.Warn("cannot deliver a notice", "notice", t.ID, "kind", t.Kind, "try", t.Tries, "error", t.err)
	}
	d.post.next = d.now
	d.pending.Notices.Tried = append(d.pending.Notices.Tried, t.Letter)
}

// sendPost starts the deliveries that are due. Nothing may be pending.
func (d *Daemon) sendPost() {
	p := &d.post
	for p.next <= d.now {
		passed := p.busy
		if p.fallback.Unknown {
			passed = append(slices.Clone(passed), spec.DefaultRecipient)
		}
		letter, err := d.store.NextNotice(p.life, passed)
		switch {
		case errors.Is(err, store.ErrNotFound) || len(p.busy) == mostDeliveries || d.config.Deliver == nil:
			p.next = model.Never
		case err != nil:
			d.config.Log.Error("cannot read the notices", "error", err)
			p.next = d.now.Add(model.Minute)
		case letter.Due > d.now:
			p.next = letter.Due
		default:
			p.busy = append(p.busy, letter.To)
			go d.deliver(letter, d.addressOf(letter))
		}
	}
}

// addressOf looks the default up at each try, so that mending duly.toml mends what is waiting.
func (d *Daemon) addressOf(letter Letter) notice.Address {
	if letter.To != spec.DefaultRecipient {
		return notice.Address{To: letter.To, Dir: letter.Dir, Env: d.noticeEnv(letter)}
	}
	return notice.Address{To: cmp.Or(d.post.fallback.To, spec.Nobody), Dir: d.config.Home.Config}
}

func (d *Daemon) deliver(letter Letter, address notice.Address) {
	err := errNoDefault
	if address.To != spec.Nobody {
		err = d.config.Deliver(d.post.life, address, letter.Notice)
	}
	d.post.results <- tried{letter, err}
	select {
	case d.post.bell <- struct{}{}:
	default:
	}
}

// closePost ends the deliveries, and records how they went.
func (d *Daemon) closePost() error {
	defer d.post.end()
	if len(d.post.busy) == 0 {
		return nil
	}
	defer time.AfterFunc(lastCall, d.post.end).Stop()
	d.pending = pending{} // whatever a failed commit left
	for len(d.post.busy) > 0 {
		d.recordTry(<-d.post.results)
	}
	return d.store.Commit(d.pending.Batch)
}
