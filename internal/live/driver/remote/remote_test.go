package remote

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// farHost is a host with one worker, behind a network that a test can spoil.
type farHost struct {
	driver.Driver
	farWorker farWorker
	reports   chan<- spool.Report

	mu       sync.Mutex
	skew     time.Duration
	failure  error
	admitted time.Time
	dials    int
	wiped    bool
	line     *line
}

type farWorker struct {
	spool.Spool
	reports chan spool.Report
}

// line is a stream whose answers can be late or lost.
type line struct {
	net.Conn
	late, dead atomic.Bool
}

func (l *line) Write(p []byte) (int, error) {
	if l.dead.Load() {
		return len(p), nil
	}
	if l.late.Swap(false) {
		time.Sleep(2 * time.Second)
	}
	return l.Conn.Write(p)
}

func newFarHost(t *testing.T) (*farHost, *Driver) {
	reports := make(chan spool.Report, 1)
	h := &farHost{farWorker: farWorker{reports: reports}, reports: reports}
	return h, NewHost(t.Context(), h).Driver(Place{})
}

func (h *farHost) set(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
}

func (h *farHost) now() (now time.Time) {
	h.set(func() { now = time.Now().Add(h.skew) })
	return now
}

func (h *farHost) LastLogin() (at time.Time) {
	h.set(func() { at = h.admitted })
	return at
}

func (h *farHost) Dial(ctx context.Context) (io.ReadWriteCloser, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.dials++
	if h.failure != nil {
		return nil, h.failure
	}
	near, far := net.Pipe()
	l := &line{Conn: far}
	h.line = l
	server := Server{
		Now:    h.now,
		Open:   func(Place) (driver.Driver, error) { return h, nil },
		Folder: func(Place) (string, error) { return "/", nil },
	}
	go func() { _ = server.Serve(context.WithoutCancel(ctx), l) }()
	_, err := bufio.NewReader(near).ReadString(' ')
	return near, err
}

func (*farHost) Capacity(context.Context) (has model.Supply, _ error) { return has, nil }

func (h *farHost) Observe(context.Context, []model.WorkerID) (map[model.WorkerID]driver.Status, error) {
	since := model.Time(h.now().UnixMilli())
	return map[model.WorkerID]driver.Status{1: {State: driver.Up, Since: since, Expires: model.Never}}, errors.New("worker 2 is odd")
}

func (h *farHost) Spool(context.Context, model.WorkerID) (_ spool.Spool, err error) {
	h.set(func() {
		if h.wiped {
			err = fs.ErrNotExist
		}
	})
	return h.farWorker, err
}

func (w farWorker) Reports(ctx context.Context, wait bool) ([]spool.Report, error) {
	if !wait && len(w.reports) == 0 {
		return nil, nil
	}
	select {
	case report := <-w.reports:
		return []spool.Report{report}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func spoolOf(t *testing.T, d *Driver) spool.Spool {
	s, err := d.Spool(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// play runs a test on a clock of its own.
func play(t *testing.T, test func(*testing.T, *farHost, *Driver)) {
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Minute) }) // for the far ends to leave
		h, d := newFarHost(t)
		test(t, h, d)
	})
}

func TestTimesAreOnOurClock(t *testing.T) {
	play(t, func(t *testing.T, h *farHost, d *Driver) {
		h.skew = 3 * time.Hour
		go d.Watch(t.Context(), func(driver.Reachability) {})
		s := spoolOf(t, d)
		for range 2 {
			there := model.Time(h.now().UnixMilli())
			h.reports <- spool.Report{Start: model.Never, End: there, Exit: model.Exit{Code: new(0)}}
			reports, err := s.Reports(t.Context(), true)
			if err != nil || reports[0].Start != model.Never || reports[0].End != now() || reports[0].Exit.Code == nil {
				t.Errorf("at %d, got %+v, %v", now(), reports, err)
			}
			seen, err := d.Observe(t.Context(), []model.WorkerID{1, 2})
			if seen[1].Since != now() || seen[1].Expires != model.Never || err == nil {
				t.Errorf("at %d, saw %+v, %v", now(), seen, err)
			}
			h.set(func() { h.skew = -time.Minute }) // its clock is set while we are connected
			time.Sleep(2 * pingEvery)
		}
	})
}

func TestAbandonedAnswerLosesNoReport(t *testing.T) {
	play(t, func(t *testing.T, h *farHost, d *Driver) {
		s := spoolOf(t, d)
		h.line.late.Store(true)
		h.reports <- spool.Report{Attempt: 7}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if reports, err := s.Reports(ctx, true); err == nil {
			t.Fatalf("got %+v through a line that is late", reports)
		}
		time.Sleep(2 * time.Second)
		for _, want := range []int{1, 0} {
			if reports, err := s.Reports(t.Context(), false); err != nil || len(reports) != want {
				t.Errorf("got %+v, %v, want %d", reports, err, want)
			}
		}
	})
}

func TestQuietLineIsReplaced(t *testing.T) {
	play(t, func(t *testing.T, h *farHost, d *Driver) {
		s := spoolOf(t, d)
		h.line.dead.Store(true)
		h.set(func() { h.wiped = true })
		if _, err := d.Capacity(t.Context()); err == nil || !strings.Contains(err.Error(), "no answer") {
			t.Errorf("a quiet line gave %v", err)
		}
		if reports, err := s.Reports(t.Context(), false); err != nil || len(reports) > 0 || h.dials != 2 {
			t.Errorf("after %d dials, a spool that was wiped gave %+v, %v", h.dials, reports, err)
		}
	})
}

func TestDialsBackOff(t *testing.T) {
	for _, c := range []struct {
		failure     error
		least, most int
	}{{errors.New("no route"), 20, 30}, {RefusedError{"permission denied"}, 1, 1}} {
		play(t, func(t *testing.T, h *farHost, d *Driver) {
			h.failure = c.failure
			var told error
			go d.Watch(t.Context(), func(news driver.Reachability) { h.set(func() { told = news.Err }) })
			time.Sleep(10 * time.Minute)
			h.set(func() {
				if h.dials < c.least || h.dials > c.most || !errors.Is(told, c.failure) {
					t.Errorf("%v: %d dials in ten minutes, and the trouble is %v", c.failure, h.dials, told)
				}
				h.failure, h.admitted = nil, time.Now()
			})
			time.Sleep(time.Second)
			h.set(func() {
				if told != nil {
					t.Errorf("a second after a login, the trouble is %v", told)
				}
			})
		})
	}
}
