package runner

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// pauseGuard is a shell that continues the stopped processes if the runner is killed. The driver
// ends a dead runner's processes, but only while a daemon runs. Until then, a stopped
// one would keep its locks and its memory for ever. The guard starts with the first stop.
type pauseGuard struct {
	pid      int      // It is 0 unless the shell runs.
	input    *os.File // The kernel closes it when the runner dies.
	outdated bool     // The shell's list differs from the processes that are stopped.
}

// guardScript gathers process ids, the newest first, and forgets them at an empty line.
const guardScript = `while read -r pid; do
	if [ -n "$pid" ]; then pids="$pid $pids"; else pids=; fi
done
kill -s CONT $pids`

// guardPatience is how long a guard that does not read may hold up the runner, which then replaces it.
const guardPatience = 5 * time.Second

// start starts the shell, unless it runs.
func (g *pauseGuard) start() error {
	if g.pid != 0 {
		return nil
	}
	output, input, err := os.Pipe()
	if err != nil {
		return err
	}
	defer output.Close()
	// A group of its own keeps it from a signal to the runner's.
	attributes := syscall.ProcAttr{Dir: "/", Files: []uintptr{output.Fd()}, Sys: &syscall.SysProcAttr{Setpgid: true}}
	pid, err := syscall.ForkExec("/bin/sh", []string{"sh", "-c", guardScript, "duly-pause-guard"}, &attributes)
	if err != nil {
		_ = input.Close()
		return fmt.Errorf("start /bin/sh: %w", err)
	}
	*g = pauseGuard{pid: pid, input: input, outdated: true}
	return nil
}

// noteExit takes in that a child of the runner has ended, which may be the guard.
func (g *pauseGuard) noteExit(pid int) {
	if pid == g.pid {
		_ = g.input.Close()
		*g = pauseGuard{}
	}
}

// add names a process that is about to be stopped.
func (g *pauseGuard) add(pid int) { g.write(strconv.Itoa(pid) + "\n") }

func (g *pauseGuard) write(lines string) {
	if g.pid == 0 {
		return
	}
	_ = g.input.SetWriteDeadline(time.Now().Add(guardPatience)) // Pipes have deadlines.
	if _, err := g.input.WriteString(lines); err != nil {
		_ = syscall.Kill(g.pid, syscall.SIGKILL) // The next stop starts another.
	}
}

// updatePauseGuard gives the guard a new list, if its own is outdated.
func (r *runner) updatePauseGuard() {
	g := &r.pauses.guard
	if !g.outdated {
		return
	}
	var lines strings.Builder
	lines.WriteString("\n")
	for _, a := range r.running {
		for _, pid := range a.pause.pids {
			fmt.Fprintln(&lines, pid)
		}
	}
	g.write(lines.String())
	g.outdated = false
}
