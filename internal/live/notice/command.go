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

// runCommand gives the recipient to sh as it was written. The message never becomes part of that command line.
func runCommand(ctx context.Context, address Address, m Message) error {
	var stderr tail
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", string(address.To))
	cmd.Dir, cmd.Env = address.Dir, address.Env
	cmd.Env = append(cmd.Environ(), m.Variables...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(m.JSON), &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // A child that the command leaves behind may keep its stderr open.
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case cmd.Process == nil:
		return fmt.Errorf("cannot start it in %s: %w", address.Dir, errors.Unwrap(err))
	case stderr.lastLine() == "":
		return err
	default:
		return fmt.Errorf("%w: %s", err, stderr.lastLine())
	}
}

// tail keeps the end of what is written to it.
type tail []byte

// tailBytes is enough for a line that says why a command failed, and little enough to store with each try.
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
