package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/rpc"
	"sync"
	"sync/atomic"
	"time"

	"github.com/duly-scheduler/duly/internal/live/backoff"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// watchedStream tells when its stream has ended or fallen quiet.
type watchedStream struct {
	io.ReadWriteCloser
	quiet *time.Timer
	ended func(why error)
}

func watch(stream io.ReadWriteCloser, ended func(why error)) *watchedStream {
	quiet := time.AfterFunc(quietLimit, func() { ended(fmt.Errorf("no answer for %v", quietLimit)) })
	return &watchedStream{stream, quiet, ended}
}

func (s *watchedStream) Read(p []byte) (int, error) {
	n, err := s.ReadWriteCloser.Read(p)
	if err != nil {
		s.quiet.Stop()
		s.ended(err)
	} else {
		s.quiet.Reset(quietLimit)
	}
	return n, err
}

// session is the near end of one stream.
type session struct {
	client *rpc.Client
	ctx    context.Context // ends with the stream
	end    context.CancelCauseFunc

	users atomic.Int32 // Without users it sends no pings, and so times out.

	mu    sync.Mutex
	ahead model.Duration // how far the far clock is ahead of ours
}

// newSession takes over a stream whose greeting has been read.
func newSession(ctx context.Context, stream io.ReadWriteCloser) (*session, error) {
	s := &session{}
	s.ctx, s.end = context.WithCancelCause(ctx)
	s.client = rpc.NewClientWithCodec(newCodec(watch(stream, s.endWith)))
	context.AfterFunc(s.ctx, func() { _ = stream.Close() })
	if err := s.compareClocks(); err != nil {
		s.endWith(err)
		return nil, err
	}
	go func() {
		for backoff.Sleep(s.ctx, pingEvery) {
			if s.users.Load() > 0 {
				_ = s.compareClocks() // A failure has already ended the session.
			}
		}
	}()
	return s, nil
}

func (s *session) endWith(why error) { s.end(fmt.Errorf("the connection was lost: %w", why)) }

// call makes one call. One that is given up may still take effect, so its
// answer is written only to memory that nobody else has.
func call[Answer, Args any](ctx context.Context, s *session, method string, args Args) (Answer, error) {
	s.users.Add(1)
	defer s.users.Add(-1)
	var answer, nothing Answer
	done := make(chan error, 1)
	go func() { done <- s.client.Call(method, args, &answer) }()
	select {
	case err := <-done:
		if _, far := errors.AsType[rpc.ServerError](err); err != nil && !far {
			s.endWith(err)
			return nothing, context.Cause(s.ctx)
		}
		return answer, err
	case <-ctx.Done():
	case <-s.ctx.Done():
	}
	return nothing, cmp.Or(ctx.Err(), context.Cause(s.ctx))
}

func now() model.Time { return model.Time(time.Now().UnixMilli()) }

// compareClocks corrects the known difference no more than it must: the far
// clock was read at some moment during the call. So clocks that agree are left
// alone, and a slow answer spoils nothing.
func (s *session) compareClocks() error {
	asked := now()
	there, err := call[model.Time](s.ctx, s, clockService+".Read", None{})
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ahead = min(max(s.ahead, there.Sub(now())), there.Sub(asked))
	return nil
}

// translate puts times of the far clock on ours. It leaves those that are not set.
func (s *session) translate(times ...*model.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range times {
		if *t != 0 && *t != model.Never {
			*t -= model.Time(s.ahead)
		}
	}
}
