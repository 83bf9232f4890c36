package faulttest

import (
	"context"
	"fmt"
	"log/slog"
	"testing/synctest"
	"time"

	"github.com/duly-scheduler/duly/internal/live/daemon"
	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/driver/local"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// mostSteps ends a daemon that spins. A whole calm of naps takes a tenth of it.
const mostSteps = 100_000

// process is one life of the daemon. A goroutine cannot be killed, so a crash
// cuts it off instead: from that step on its store is closed, and nothing that
// it orders or answers arrives.
type process struct {
	*world
	daemon *daemon.Daemon
	store  *store.Store
	link   *link
	stop   context.CancelFunc
	frozen chan struct{} // holds up the loop until it is closed; nil unless the process is frozen
	steps  int
	dead   bool
}

func (w *world) boot() {
	w.tell("the daemon starts")
	db, err := store.OpenUnsynced(w.t.Context(), w.home.Store())
	w.must(err)
	ctx, stop := context.WithCancel(w.t.Context())
	p := &process{world: w, store: db, stop: stop}
	p.link, w.process = newLink(p), p
	config := daemon.Config{
		Home: w.home, Engines: spec.Engines{local.Engine.Engine}, OpenDriver: p.openDriver,
		Log: slog.New(slog.NewTextHandler(p, &slog.HandlerOptions{Level: slog.LevelError})),
	}
	defer w.namePanic()
	if p.daemon, err = daemon.OpenWith(config, p.readClock, db, p.link, w.seed); err != nil {
		p.fail(err)
		return
	}
	go func() {
		defer w.namePanic()
		if err := p.daemon.Run(ctx); err != nil {
			p.fail(err)
		}
	}()
	for _, c := range p.link.contacts {
		synctest.Wait()
		c.beat()
	}
}

func (w *world) namePanic() {
	if cause := recover(); cause != nil {
		panic(fmt.Sprintf("%v\n%s", cause, replay(w.seed)))
	}
}

func (p *process) openDriver(entry spec.Site) (driver.Driver, error) {
	return p.link.contact(entry.Name).driver(), nil
}

func (p *process) readClock() time.Time {
	p.survives()
	return time.UnixMilli(int64(p.clock()))
}

// survives marks a step at which the daemon may die. The loop reads the clock
// before it commits, and uses the link for each effect after that.
func (p *process) survives() bool {
	if p.dead {
		return false
	}
	p.steps++
	if p.steps == mostSteps {
		p.fail(fmt.Errorf("it has taken %d steps", p.steps))
	}
	p.fuse--
	if p.fuse == 0 {
		p.die()
	}
	return !p.dead
}

func (p *process) die() {
	if !p.dead {
		p.tell("the daemon dies")
		p.dead = true
		_ = p.store.Close() // only the refusal of all later commits matters
		p.after(0, p.stop)
	}
}

// fail notes an error that no fault accounts for, and ends the run.
func (p *process) fail(err error) {
	if !p.dead {
		p.complaints = append(p.complaints, err.Error())
		p.die()
		p.over = true
	}
}

// Write takes the errors that the daemon logs.
func (p *process) Write(line []byte) (int, error) {
	if !p.dead {
		p.complaints = append(p.complaints, string(line))
	}
	return len(line), nil
}

// bury clears a dead daemon away, and has another started.
func (w *world) bury() {
	p := w.process
	if p == nil || !p.dead {
		return
	}
	p.stop()
	p.thaw()
	synctest.Wait()
	if p.daemon != nil {
		_ = p.daemon.Close() // its store is closed already
	}
	w.takeAnswers()
	w.process = nil
	w.after(w.upTo(pick(w, model.Second, model.Second, 90*model.Second)), w.boot)
}

// rouse has the loop take a turn, unless it is held up in one.
func (p *process) rouse() {
	select {
	case p.link.ready <- struct{}{}:
		synctest.Wait()
	default:
	}
}

// freeze stops the process for a while. The requests of that time share one turn.
func (p *process) freeze(length model.Duration) {
	if p.frozen != nil {
		return
	}
	p.tell("the daemon freezes for %d ms", length)
	p.frozen = make(chan struct{})
	p.after(length, p.thaw)
	p.rouse()
}

func (p *process) thaw() {
	if frozen := p.frozen; frozen != nil {
		p.frozen = nil
		p.link.nudgeAll()
		close(frozen)
	}
}
