package drivertest

import (
	"github.com/duly-scheduler/duly/internal/live/runner/proc"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// LongWork is a piece of script that takes a few seconds. On the
// brief turns of a paused task alone, it would outlast a rig's patience.
const LongWork = "i=0; while [ $((i += 1)) -le 300 ]; do sleep 0.01; done; "

// WholeOrder returns the next order, for a script that takes all of the worker's CPUs.
func (r *Rig) WholeOrder(script string) spool.Order {
	order := r.Order("sh", "-c", script)
	order.Needs.CPUs = r.Worker.Size.CPUs
	return order
}

// StartBusy orders a task that takes all of the worker's CPUs, and computes until Finish is called with the same name.
func (r *Rig) StartBusy(name string) model.AttemptID {
	return r.Start(r.WholeOrder("cd /; until [ -e \"$OLDPWD/" + name + "\" ]; do :; done"))
}

// Finish ends the task that StartBusy has ordered under a name.
func (r *Rig) Finish(name string) { r.write(name, "", 0o600) }

// AwaitFile waits until a task has written to a file in its folder.
func (r *Rig) AwaitFile(name string) {
	r.Helper()
	r.Until("there is a file "+name, func() bool { return r.File(name) != "" })
}

// CountProcesses counts the processes in the tasks' folder that are stopped, and those that are not. It needs Linux.
func (r *Rig) CountProcesses() (stopped, running int) {
	for _, p := range proc.All() {
		switch {
		case ownPID(r, p.PID) == "":
		case proc.Stopped(p.PID):
			stopped++
		default:
			running++
		}
	}
	return stopped, running
}

// AwaitStop waits until the processes in the tasks' folder are all stopped.
func (r *Rig) AwaitStop() {
	r.Helper()
	r.Until("all processes are stopped", func() bool {
		stopped, running := r.CountProcesses()
		return stopped > 0 && running == 0
	})
}

// forkForever is a piece of script that keeps starting processes in sessions of their own, until the Gate opens.
const forkForever = "until [ -e gate ]; do (setsid sleep 0.2 &); sleep 0.01; done; "

func pauseByHand(r *Rig) {
	paused := r.Start(r.WholeOrder(escape(r, "paused") + "echo >ready; " + forkForever + "echo >passed; echo result"))
	r.AwaitFile("ready")
	r.Link.Resume(r.Worker, paused)
	r.Link.Pause(r.Worker, paused, false)
	r.Link.Pause(r.Worker, paused, true)
	r.Ended(r.Start(r.WholeOrder("true")), model.Done)
	r.AwaitStop()

	r.Restart()
	r.Open()
	r.Ended(r.Start(r.WholeOrder("sleep 2.5")), model.Done) // A brief turn would fall into this time.
	if _, running := r.CountProcesses(); running > 0 || r.File("passed") != "" {
		r.Errorf("the paused task went on, and %d of its processes run", running)
	}
	r.Link.Pause(r.Worker, paused, true)
	r.Link.Resume(r.Worker, paused)
	r.Printed(paused, "result\n")
	if got := r.Ended(paused, model.Done).PausedFor; got == nil || *got < 2*model.Second {
		r.Error("its end does not tell that it was stopped for over 2 s")
	}
}

func pauseOutlivesDaemon(r *Rig) {
	paused := r.Start(r.WholeOrder(escape(r, "paused") + "echo >ready; " + Gate + LongWork + "echo >worked; until [ -e last ]; do sleep 0.02; done"))
	r.AwaitFile("ready")
	r.Link.Pause(r.Worker, paused, false)
	first := r.StartBusy("first")
	r.Started(first)
	r.AwaitStop()

	r.Link.Close()
	r.Finish("first")
	r.Open()
	r.AwaitFile("worked")

	// The next daemon still takes the task for paused, and gives its CPUs to another.
	r.Restart()
	second := r.StartBusy("second")
	r.Started(second)
	r.AwaitStop()
	r.Finish("second")
	r.Ended(second, model.Done)

	// Once it has its CPUs back, further orders wait for its end.
	r.Link.Resume(r.Worker, paused)
	r.Link.Resume(r.Worker, paused)
	next := r.Shell("true")
	r.Finish("last")
	if end, start := r.Ended(paused, model.Done).End, r.Ended(next, model.Done).Start; start < end {
		r.Errorf("an order started %v before the resumed task's end", end.Sub(start))
	}
}

func runnerDiesInPause(r *Rig) {
	paused := r.Shell(escape(r, "paused") + "echo >ready; " + Gate)
	r.AwaitFile("ready")
	r.Link.Pause(r.Worker, paused, true)
	r.AwaitStop()

	r.Link.Close()
	r.Must(r.Site.Crash(r.Worker.ID))
	r.Until("nothing is stopped", func() bool {
		stopped, _ := r.CountProcesses()
		return stopped == 0
	})
	r.Restart()
	r.Ended(paused, model.Lost)
	wantLiving(r, "paused", 0)
}
