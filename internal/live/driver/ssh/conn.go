package ssh

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
)

// conn is a running ssh, whose command reads what is written here.
type conn struct {
	*bufio.Reader
	io.Writer
	cmd    *exec.Cmd
	stderr tail
	closed sync.Once
}

// start runs a command at the host without ever asking anything of a person.
func (r route) start(ctx context.Context, command string) (*conn, error) {
	// It is never a master, since ending it would end the user's own sessions.
	// Without a connection from Login, it joins any that the user has configured.
	// LogLevel keeps the reason for a failure, and leaves banners out of it.
	options := []string{"-o", "BatchMode=yes", "-o", "ControlMaster=no", "-o", "ConnectTimeout=20", "-o", "LogLevel=ERROR"}
	// The check is needed because a connection that died with this machine leaves its socket behind.
	if !r.LastLogin().IsZero() && r.ssh(ctx, []string{"-S", r.socket(), "-O", "check"}).Run() == nil {
		options = append(options, "-S", r.socket())
	}
	c := &conn{cmd: r.ssh(ctx, options, command)}
	// BatchMode does not reach the ssh to a jump host, so that one gets no terminal and no askpass.
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	c.cmd.Env = append(os.Environ(), "SSH_ASKPASS_REQUIRE=never", "DISPLAY=")
	c.cmd.Cancel = func() error { return syscall.Kill(-c.cmd.Process.Pid, syscall.SIGKILL) }
	c.cmd.Stderr, c.cmd.WaitDelay = &c.stderr, time.Second

	in, inErr := c.cmd.StdinPipe()
	out, outErr := c.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	c.Reader, c.Writer = bufio.NewReader(out), in
	// A shared connection holds these pipes itself, and would outlive our ssh.
	context.AfterFunc(ctx, func() { _, _ = in.Close(), out.Close() })
	if err := c.cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot run ssh; install OpenSSH's client: %w", err)
	}
	return c, nil
}

// wait returns, once ssh has ended, its exit code and the end of its stderr.
func (c *conn) wait() (code int, stderr []byte) {
	c.closed.Do(func() { _ = c.cmd.Wait() })
	return c.cmd.ProcessState.ExitCode(), c.stderr.bytes()
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

// tailBytes holds the last few lines of any message of ssh.
const tailBytes = 4096

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-tailBytes):]
	return len(p), nil
}

func (t *tail) bytes() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.text)
}
