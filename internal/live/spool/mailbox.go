package spool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"reflect"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/duly-scheduler/duly/internal/live/process"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Mailbox carries batches to a runner, one JSON line each. The runner empties
// it as it reads, so an environment is on disk only for that moment.
type Mailbox struct {
	slot slot
	bell waker
}

// slot is where mail lies. No line is seen half written while its writer lives.
type slot interface {
	put(line []byte) error
	empty() (lines []byte, err error)
	Close() error
}

// OpenMailbox opens the spool's mailbox.
func (d Dir) OpenMailbox() (*Mailbox, error) {
	if d.shared() {
		return &Mailbox{slot: &tray{folder: d.mailbox()}, bell: newPoller()}, nil
	}
	file, err := os.OpenFile(d.mailbox(), os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	bell, err := openBell(d.mailbox())
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Mailbox{slot: mailFile{file}, bell: bell}, nil
}

// Close closes the mailbox.
func (m *Mailbox) Close() error { return errors.Join(m.slot.Close(), m.bell.close()) }

func (m *Mailbox) post(batch Batch) error {
	line, err := json.Marshal(seal(batch))
	if err != nil {
		return err
	}
	defer m.bell.ring()
	return m.slot.put(line)
}

// Take waits for batches and removes them from the mailbox. A half-written one
// is dropped: its sender never heard that it was posted, and sends it again.
func (m *Mailbox) Take(ctx context.Context) ([]Batch, error) {
	var batches []Batch
	for len(batches) == 0 {
		if err := m.bell.wait(ctx); err != nil {
			return nil, err
		}
		lines, err := m.slot.empty()
		if err != nil {
			return nil, err
		}
		for line := range bytes.Lines(lines) {
			var l letter
			if json.Unmarshal(line, &l) == nil && l.whole() {
				batches = append(batches, l.open())
			}
		}
	}
	if poll, polled := m.bell.(*poller); polled {
		poll.ring()
	}
	return batches, nil
}

// mailFile is the slot of a spool whose two ends share a machine.
type mailFile struct{ *os.File }

func (m mailFile) put(line []byte) error {
	return m.locked(func() error {
		// The line break comes first, to end a line that a crash left half written.
		_, err := m.Write(append([]byte{'\n'}, line...))
		return err
	})
}

func (m mailFile) empty() (lines []byte, err error) {
	err = m.locked(func() error {
		if lines, err = readFrom(m.File, 0); err != nil || len(lines) == 0 {
			return err
		}
		return m.Truncate(0)
	})
	return lines, err
}

func (m mailFile) locked(do func() error) error {
	fd := int(m.Fd())
	if err := unix.Flock(fd, unix.LOCK_EX); err != nil {
		return os.NewSyscallError("flock", err)
	}
	return errors.Join(do(), unix.Flock(fd, unix.LOCK_UN))
}

func readFrom(file *os.File, offset int64) ([]byte, error) {
	return io.ReadAll(io.NewSectionReader(file, offset, math.MaxInt64))
}

// letter is a Batch as it is written. Text is held as bytes, since JSON would
// spoil strings that are not UTF-8.
type letter struct {
	Envs     [][][]byte        `json:"envs,omitempty"`
	Orders   []sealedOrder     `json:"orders,omitempty"`
	Stocking []Stocking        `json:"stocking,omitempty"`
	Withdraw []model.AttemptID `json:"withdraw,omitempty"`
	Stop     []model.AttemptID `json:"stop,omitempty"`
	Save     []model.AttemptID `json:"save,omitempty"`
	Suspend  []model.AttemptID `json:"suspend,omitempty"`
	Collect  []model.AttemptID `json:"collect,omitempty"`

	Heartbeat model.Duration `json:"heartbeat,omitempty"`
}

type sealedOrder struct {
	Attempt   model.AttemptID `json:"attempt"`
	Job       model.JobID     `json:"job"`
	Needs     model.Resources `json:"needs"`
	Timeout   model.Duration  `json:"timeout,omitempty"`
	Once      bool            `json:"once,omitempty"`
	Argv      [][]byte        `json:"argv"`
	Dir       []byte          `json:"dir"`
	Env       int             `json:"env"` // its place in Envs
	Away      bool            `json:"away,omitempty"`
	Vars      [][]byte        `json:"vars"`
	Out       [][]byte        `json:"out,omitempty"`
	Held      bool            `json:"held,omitempty"`
	Transient bool            `json:"transient,omitempty"`
	Saving    Saving          `json:"saving,omitzero"`

	// These are left out where the order before it in the letter has the same.
	Inherited *[][]byte         `json:"inherited,omitempty"`
	Process   *process.Settings `json:"process,omitempty"`
}

func seal(batch Batch) letter {
	l := letter{
		Stocking: batch.Stocking, Withdraw: batch.Withdraw, Stop: batch.Stop, Save: batch.Save, Suspend: batch.Suspend,
		Collect: batch.Collect, Heartbeat: batch.Heartbeat,
	}
	var env []string
	var previous Order
	for i, o := range batch.Orders {
		if i == 0 || !slices.Equal(o.Env, env) {
			env = o.Env
			l.Envs = append(l.Envs, convert[[]byte](env))
		}
		l.Orders = append(l.Orders, sealedOrder{
			Attempt: o.Attempt, Job: o.Job, Needs: o.Needs, Timeout: o.Timeout, Once: o.Once, Away: o.Away,
			Argv: convert[[]byte](o.Argv), Dir: []byte(o.Dir), Env: len(l.Envs) - 1, Vars: convert[[]byte](o.Vars),
			Out: convert[[]byte](o.Out), Held: o.Held, Transient: o.Transient, Saving: o.Saving,
		})
		sealed := &l.Orders[i]
		if !slices.Equal(o.Inherited, previous.Inherited) {
			sealed.Inherited = new(append([][]byte{}, convert[[]byte](o.Inherited)...)) // never null, which reads as left out
		}
		if !reflect.DeepEqual(o.Process, previous.Process) {
			sealed.Process = &o.Process
		}
		previous = o
	}
	return l
}

// whole reports whether each order's environment is there.
func (l *letter) whole() bool {
	return !slices.ContainsFunc(l.Orders, func(o sealedOrder) bool { return o.Env < 0 || o.Env >= len(l.Envs) })
}

func (l *letter) open() Batch {
	batch := Batch{
		Stocking: l.Stocking, Withdraw: l.Withdraw, Stop: l.Stop, Save: l.Save, Suspend: l.Suspend,
		Collect: l.Collect, Heartbeat: l.Heartbeat,
	}
	envs := make([][]string, len(l.Envs))
	for i, env := range l.Envs {
		envs[i] = convert[string](env)
	}
	var inherited []string
	var settings process.Settings
	for _, o := range l.Orders {
		if o.Inherited != nil {
			inherited = convert[string](*o.Inherited)
		}
		if o.Process != nil {
			settings = *o.Process
		}
		batch.Orders = append(batch.Orders, Order{
			Inherited: inherited, Process: settings,
			Attempt: o.Attempt, Job: o.Job, Needs: o.Needs, Timeout: o.Timeout, Once: o.Once, Away: o.Away,
			Argv: convert[string](o.Argv), Dir: string(o.Dir), Env: envs[o.Env], Vars: convert[string](o.Vars),
			Out: convert[string](o.Out), Held: o.Held, Transient: o.Transient, Saving: o.Saving,
		})
	}
	return batch
}

func convert[To, From string | []byte](from []From) []To {
	to := slices.Grow([]To(nil), len(from))
	for _, text := range from {
		to = append(to, To(text))
	}
	return to
}
