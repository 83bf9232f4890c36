package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/duly-scheduler/duly/internal/live/spool"
)

// longestWait bounds one wait for reports. The far end of a stream that was cut
// lives on for a while, and may consume the wake-up that was meant for this one.
const longestWait = 2 * time.Second

// spools serves spool.Spool, method for method.
type spools struct {
	ctx context.Context
	all handles[*servedSpool]
}

type servedSpool struct {
	spool.Spool
	folder string

	mu        sync.Mutex
	interrupt context.CancelFunc // ends the latest wait for reports

	reading sync.Mutex     // guards the rest
	held    []spool.Report // read here, and not yet known to have arrived
	arrived int
}

func (s *spools) add(opened spool.Spool, folder string) Handle {
	return s.all.add(&servedSpool{Spool: opened, folder: folder, interrupt: func() {}})
}

// lockReading ends the wait of an earlier reader, and locks reading.
func (s *servedSpool) lockReading(interrupt context.CancelFunc) {
	s.mu.Lock()
	s.interrupt()
	s.interrupt = interrupt
	s.mu.Unlock()
	s.reading.Lock()
}

func (s *spools) Post(call PostCall, _ *None) error {
	return s.all.with(call.Spool, func(to *servedSpool) error {
		for i := range call.Batch.Orders {
			if order := &call.Batch.Orders[i]; !order.CopiesInputs {
				order.Dir = cmp.Or(order.Dir, to.folder)
			}
		}
		return to.Post(s.ctx, call.Batch)
	})
}

func (s *spools) Reports(call ReportsCall, answer *[]byte) error {
	return s.all.with(call.Spool, func(from *servedSpool) error {
		ctx, cancel := context.WithTimeout(s.ctx, longestWait)
		defer cancel()
		from.lockReading(cancel)
		defer from.reading.Unlock()
		if more := call.Have - from.arrived; more > 0 {
			from.held, from.arrived = from.held[more:], call.Have
		}
		wait := call.Wait && len(from.held) == 0
		if !wait {
			ctx = s.ctx // A call that does not wait must return every report.
		}
		reports, err := from.Reports(ctx, wait)
		if err != nil && ctx.Err() == nil {
			return err
		}
		from.held = append(from.held, reports...)
		*answer, err = json.Marshal(from.held)
		return err
	})
}

func (s *spools) ReadLog(call LogCall, chunk *spool.Chunk) error {
	return s.all.with(call.Spool, func(from *servedSpool) (err error) {
		*chunk, err = from.ReadLog(s.ctx, call.Attempt, call.Stream, call.Offset)
		return err
	})
}

func (s *spools) Close(handle Handle, _ *None) error {
	return s.all.with(handle, func(opened *servedSpool) error {
		s.all.remove(handle)
		opened.lockReading(func() {})
		defer opened.reading.Unlock()
		return opened.Close()
	})
}
