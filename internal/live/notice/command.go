package notice

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// run has sh run the recipient as it was written. No part of the message is ever part of that text.
func run(ctx context.Context, address Address, m Message) error {
	var complaints tail
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", string(address.To))
	cmd.Dir, cmd.Env = address.Dir, address.Env
	cmd.Env = append(cmd.Environ(), m.Variables...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(m.JSON), &complaints
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // for a child that it leaves behind with its stderr
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case cmd.Process == nil:
		return fmt.Errorf("cannot start it in %s: %w", address.Dir, errors.Unwrap(err))
	case complaints.lastLine() == "":
		return err
	default:
		return fmt.Errorf("%w: %s", err, complaints.lastLine())
	}
}

// tail keeps the end of what is written to it.
type tail []byte

const tailBytes = 300

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-tailBytes):]
	return len(p), nil
}

func (t *tail) lastLine() string {
	text := strings.TrimSpace(strings.ToValidUTF8(string(*t), ""))
	return text[strings.LastIndexByte(text, '\n')+1:]
}
