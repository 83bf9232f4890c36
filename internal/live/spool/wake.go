package spool

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

const pipeSuffix = ".bell"

// waker lets one end of a spool wait until a file is worth another look.
type waker interface {
	wake()
	wait(context.Context) error
	close() error
}

// openWaker opens what wakes those who wait for one of the spool's files.
func (d Dir) openWaker(file string) (waker, error) {
	if d.shared() {
		return newPoller(), nil
	}
	return openPipeWaker(file)
}

// pipeWaker is a named pipe by which one process tells another to look at a file.
// The pipe carries no data, so a wake-up that nobody waits for loses nothing.
type pipeWaker struct {
	reader, writer *os.File
}

// openPipeWaker opens the pipe that belongs to a file. Both ends are opened for
// reading and writing, so that neither depends on the other process being there.
func openPipeWaker(file string) (*pipeWaker, error) {
	path := file + pipeSuffix
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	// The writer becomes non-blocking only after NewFile, so that Go does not wait when the pipe is full.
	writer := os.NewFile(uintptr(fd), path)
	if err := unix.SetNonblock(fd, true); err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	reader, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	return &pipeWaker{reader: reader, writer: writer}, nil
}

// wake never blocks. Its write fails only if the pipe is closed, or full of earlier wake-ups.
func (p *pipeWaker) wake() { _, _ = p.writer.Write([]byte{0}) }

// wait returns once wake has been called since the last wait, or ctx has ended.
func (p *pipeWaker) wait(ctx context.Context) error {
	defer context.AfterFunc(ctx, p.wake)()
	var wakeUps [512]byte
	if _, err := p.reader.Read(wakeUps[:]); err != nil {
		return err
	}
	return ctx.Err()
}

func (p *pipeWaker) close() error { return errors.Join(p.reader.Close(), p.writer.Close()) }
