// Package daemon runs the core in the real world. It gathers what users ask
// and what sites report, steps the core, makes the outcome durable, and only
// then acts on it and answers.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"os"
	"time"

	"github.com/duly-scheduler/duly/internal/live/auth"
	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/environ"
	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/gc"
	"github.com/duly-scheduler/duly/internal/live/home"
	"github.com/duly-scheduler/duly/internal/live/link"
	"github.com/duly-scheduler/duly/internal/live/notice"
	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/live/series"
	"github.com/duly-scheduler/duly/internal/live/sites"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/live/submit"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Config is what Open needs.
type Config struct {
	Home       home.Home
	Engines    spec.Engines
	OpenDriver driver.Opener
	Version    string
	Deliver    notice.Deliver // without it, notices are only stored
	Log        *slog.Logger   // slog.Default if nil
}

// Daemon serves one home. Its methods may be called from any goroutine; they
// are answered while Run runs, and return ErrStopped afterwards.
type Daemon struct {
	Sites   *sites.Manager
	GC      *gc.Collector
	Series  *series.Manager
	Queries *query.Queries
	Tokens  *auth.Tokens

	config Config
	world
	lock     *home.Lock
	envs     environ.Folder
	since    model.Time
	requests chan *request
	running  context.Context // ends when Run returns
	stop     context.CancelCauseFunc

	storeID  store.ID
	atHome   context.Context // ends when the state folder is found to be lost
	loseHome context.CancelCauseFunc

	// The rest belongs to the loop.
	policy    string // the name of the one that the core runs
	core      *core.Core
	memory    *model.Memory
	jobs      map[model.JobID]*liveJob // those that are unfinished as of the last commit, or new since
	submitter *submit.Service
	now       model.Time
	wake      model.Time
	pending   pending
	notices   *notice.Outbox
	failure   error // once set, the core is ahead of the store for good

	stalled    bool       // that failure is a full disk
	unanswered []*request // of the turn that met it
}

// world is all that the loop touches outside itself, so that a test can stand
// in for any part, and cut the power between any two.
type world struct {
	clock func() time.Time
	store *store.Store
	link  WorkerLink
	seed  uint64
	spent store.LastIDs // which another store may have given out; see spentByNow
}

// WorkerLink is the line to the workers, as link.Link describes it.
type WorkerLink interface {
	sites.Link
	Ready() <-chan struct{}
	Take() []core.Input
	Durable([]core.Input)
	GetWorker(*model.Worker)
	ReleaseWorker(*model.Worker)
	TrackFiles(*model.Attempt, files.Plan)
	Start(*model.Worker, spool.Order)
	Withdraw(*model.Worker, model.AttemptID)
	Stop(*model.Worker, model.AttemptID)
	Checkpoint(w *model.Worker, attempt model.AttemptID, leaving bool)
	query.Link
	Close()
}

// Open takes the home's lock (or fails with home.ErrLocked), keeps a copy of
// the running program there, and takes up what the store holds. A broken
// configuration file does not stop it: no task starts until that is mended.
func Open(config Config) (*Daemon, error) {
	config.Log = cmp.Or(config.Log, slog.Default())
	lock, err := config.Home.Lock()
	if err != nil {
		return nil, err
	}
	w, err := realWorld(config, lock)
	if err != nil {
		return nil, errors.Join(err, lock.Release())
	}
	return assemble(config, lock, w)
}

// OpenWith is Open in a world of the caller's making. The daemon takes over db and workers.
func OpenWith(config Config, clock func() time.Time, db *store.Store, workers WorkerLink, seed uint64) (*Daemon, error) {
	config.Log = cmp.Or(config.Log, slog.Default())
	lock, err := config.Home.Lock()
	if err != nil {
		workers.Close()
		return nil, errors.Join(err, db.Close())
	}
	return assemble(config, lock, world{clock: clock, store: db, link: workers, seed: seed})
}

func realWorld(config Config, lock *home.Lock) (world, error) {
	program, err := os.Executable()
	if err != nil {
		return world{}, err
	}
	h := config.Home
	db, err := openStore(context.Background(), h)
	if err != nil {
		return world{}, err
	}
	// Only now, so that a duly that is too old for the store leaves the newer one's copy.
	err = h.KeepBinary(program)
	if err == nil {
		err = errors.Join(h.FillReserve(), lock.Pin(h.Store(), h.Store()+"-wal", h.Store()+"-shm"))
	}
	if err != nil {
		return world{}, errors.Join(err, db.Close())
	}
	workers := link.New(h.Logs(), config.Log)
	workers.GuardHome(lock.Check)
	return world{clock: time.Now, store: db, link: workers, seed: rand.Uint64(), spent: spentByNow()}, nil
}

// assemble takes over the lock and the world, and closes them if it fails.
func assemble(config Config, lock *home.Lock, w world) (*Daemon, error) {
	now := model.Time(w.clock().UnixMilli())
	d := &Daemon{
		config: config, world: w, lock: lock, envs: environ.Folder(config.Home.Environments()), since: now, now: now,
		requests: make(chan *request), jobs: map[model.JobID]*liveJob{},
	}
	d.atHome, d.loseHome = context.WithCancelCause(context.Background())
	d.running, d.stop = context.WithCancelCause(context.Background())
	if err := d.resume(context.Background()); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// Close lets go of the workers, the store and the lock, once Run has returned.
func (d *Daemon) Close() error {
	err := d.closeServices()
	d.link.Close()
	return errors.Join(err, d.store.Close(), d.lock.Release())
}
