package files

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

const (
	// mostLoads are on their way to or from a site at a time, which bounds memory.
	mostLoads = 4
	// loadTime is how long a load should take. Orders and heartbeats share its
	// connection, and wait no longer than that behind it.
	loadTime = 250 * time.Millisecond
	// leastMeasured is the smallest copy that says more of bandwidth than of delay.
	leastMeasured = 256 << 10
)

// ErrLost says that an attempt's outputs are no longer at its site, which is no fault of the task's.
var ErrLost = errors.New("its folder did not survive at the site")

// Transfer moves files to and from one site. It is safe for concurrent use.
type Transfer struct {
	measured func(bytesPerSecond float64)
	loads    chan struct{}

	mu       sync.Mutex
	loadSize int64
	sending  map[Version]chan struct{} // closed when that has arrived, or was given up
}

// NewTransfer returns a courier that tells measured how fast its larger copies went.
func NewTransfer(measured func(bytesPerSecond float64)) *Transfer {
	return &Transfer{measured: measured, loads: make(chan struct{}, mostLoads), loadSize: leastLoad, sending: map[Version]chan struct{}{}}
}

// Trip is the files of one attempt, and the way to its depot.
type Trip struct {
	Plan
	Worker  model.WorkerID
	Attempt model.AttemptID
	// Held says that the attempt runs among copies. It is known only while its files are sent.
	Held bool
	// Line must itself try again, until it has an answer or its context ends.
	Line Line

	shelf bool // it leads to the attempt's Shelf, not to where it runs
}

// ask turns the depot's troubles into errors.
func (t *Trip) ask(ctx context.Context, r Request) (Answer, error) {
	r.Worker, r.Attempt, r.Shelf = t.Worker, t.Attempt, t.shelf
	switch answer, err := t.Line(ctx, r); {
	case err != nil:
		return Answer{}, err
	case answer.Trouble != "":
		return Answer{}, errors.New(answer.Trouble)
	case answer.Lost:
		return Answer{}, ErrLost
	default:
		return answer, nil
	}
}

// haul has carry move what is left of some files, one load at a time. Copies
// take turns by the load, so a large one holds up no small one.
func (c *Transfer) haul(ctx context.Context, left []Piece, carry func(load []Piece) error) error {
	began, moved := time.Now(), int64(0)
	for len(left) > 0 {
		select {
		case c.loads <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		var load []Piece
		load, left = cut(left, c.nextLoad())
		size, set := weigh(load), time.Now()
		err := errors.Join(carry(load), ctx.Err())
		<-c.loads
		if err != nil {
			return err
		}
		c.adapt(size, time.Since(set))
		moved += size
	}
	if moved >= leastMeasured {
		c.measured(float64(moved) / time.Since(began).Seconds())
	}
	return nil
}

func weigh(load []Piece) (size int64) {
	for _, piece := range load {
		size += piece.Length
	}
	return size
}

func (c *Transfer) nextLoad() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.loadSize
}

func (c *Transfer) adapt(size int64, took time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case took > 2*loadTime:
		c.loadSize = max(c.loadSize/2, leastLoad)
	case took < loadTime && size >= c.loadSize:
		c.loadSize = min(c.loadSize*2, mostLoad)
	}
}
