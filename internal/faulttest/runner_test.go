package faulttest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// runner follows orders by the rules of the real one. Its journal outlasts it, until it is released.
type runner struct {
	*site
	driver.Status
	id      model.WorkerID
	node    model.NodeName
	free    int // CPUs
	last    model.AttemptID
	queue   []spool.Order
	running []*run
	journal []report
	written int // reports so far
}

// report is a line of a journal.
type report struct {
	number  int
	attempt model.AttemptID
	input   core.Input
}

func (r *runner) comeUp(limit model.Duration) {
	if r.State == driver.Gone {
		return
	}
	r.tell("worker %d is up at %s", r.id, r.name)
	r.Status = driver.Status{State: driver.Up, Since: r.clock(), Expires: r.clock().Add(limit)}
	if limit != model.Forever {
		r.after(limit, func() {
			for _, run := range r.running {
				r.save(run, 0)
			}
			r.Expired = r.Expired || r.State == driver.Up
			r.die("expires")
		})
	}
	r.startWhatFits()
	r.ring()
}

func (r *runner) die(how string) {
	if r.State == driver.Gone {
		return
	}
	at := r.tell("worker %d %s", r.id, how)
	for _, run := range r.running {
		run.to, run.outcome = at, model.Lost
	}
	r.State, r.running, r.queue = driver.Gone, nil, nil
	r.ring()
}

// crash ends a runner unasked. Without a kind of crash, its machine has lost power.
func (r *runner) crash(kind model.Crash, how string) {
	if r.State == driver.Up {
		r.Crash = kind
		for _, run := range r.running {
			run.crashed = kind != ""
		}
	}
	r.die(how)
}

// ring tells the daemon's link that there is news.
func (r *runner) ring() {
	if p := r.process; p != nil {
		p.link.nudge(r.id)
	}
}

func (r *runner) report(id model.AttemptID, input core.Input) {
	r.written++
	r.journal = append(r.journal, report{r.written, id, input})
	r.ring()
}

func (r *runner) holds(id model.AttemptID) bool {
	return slices.ContainsFunc(r.journal, func(line report) bool { return line.attempt == id })
}

func (r *runner) obey(batch spool.Batch) {
	for _, order := range batch.Orders {
		switch id := order.Attempt; {
		case r.holds(id), slices.ContainsFunc(r.queue, orderFor(id)):
		case id <= r.last:
			r.withdraw(id)
		default:
			r.last, r.queue = id, append(r.queue, order)
		}
	}
	for _, id := range slices.Concat(batch.Withdraw, batch.Stop) {
		r.withdraw(id)
	}
	for _, run := range r.running {
		r.changePause(run, batch.Pauses)
		if slices.Contains(batch.Stop, run.attempt) {
			r.after(r.upTo(pick(r.world, model.Second, 30*model.Second)), func() { r.end(run, model.Stopped) })
		}
		if leaving := slices.Contains(batch.Suspend, run.attempt); leaving || slices.Contains(batch.Save, run.attempt) {
			r.signal(run, leaving)
		}
	}
	r.journal = slices.DeleteFunc(r.journal, func(line report) bool { return slices.Contains(batch.Collect, line.attempt) })
	r.startWhatFits()
}

func orderFor(id model.AttemptID) func(spool.Order) bool {
	return func(order spool.Order) bool { return order.Attempt == id }
}

func (r *runner) withdraw(id model.AttemptID) {
	if !r.holds(id) {
		r.queue = slices.DeleteFunc(r.queue, orderFor(id))
		r.report(id, core.Ended{Attempt: id, Start: model.Never, End: r.clock(), Outcome: model.Withdrawn})
	}
}

func (r *runner) startWhatFits() {
	r.resumeWhatFits()
	for len(r.queue) > 0 && r.queue[0].Needs.CPUs <= r.free {
		r.start(r.queue[0])
		r.queue = r.queue[1:]
	}
	if len(r.running) == 0 {
		written := r.written
		r.after(r.lostAfter, func() {
			if r.written == written {
				r.die("leaves, being idle")
			}
		})
	}
}

func (r *runner) start(order spool.Order) {
	task := taskOf(order)
	run := &run{task: task, attempt: order.Attempt, env: order.Env, start: r.clock(), since: r.now(), resumed: r.saved[task], outcome: model.Running}
	run.span = span{site: r.name, cpus: order.Needs.CPUs, to: never, from: r.tell("attempt %d of %v starts on worker %d", run.attempt, task, r.id)}
	r.free, r.running, r.runs = r.free-run.cpus, append(r.running, run), append(r.runs, run)
	r.report(run.attempt, core.Started{Attempt: run.attempt, At: run.start})

	if r.broken > 0 {
		r.after(model.Millisecond, func() { r.end(run, model.Failed) })
		return
	}
	r.awaitResult(run)
}

// awaitResult has a run end once its work is done, unless it is paused before that.
func (r *runner) awaitResult(run *run) {
	task, pausesSoFar := run.task, len(run.pauses)
	program := r.programs[task.program]
	length := max(program.lengths[task.number-1]-run.resumed, 0).Over(r.speed)
	r.after(max(length-run.worked, 0), func() {
		switch {
		case len(run.pauses) > pausesSoFar:
		case task.number == program.killer && run.outcome == model.Running:
			r.crash(model.Died, "is killed by its task")
		case r.runsOf(task, model.Failed) < program.failures[task.number-1]:
			r.end(run, model.Failed)
		default:
			r.end(run, model.Done)
		}
	})
}

func taskOf(order spool.Order) task {
	for _, variable := range order.Vars {
		if text, ok := strings.CutPrefix(variable, "DULY_TASK="); ok {
			number, _ := strconv.Atoi(text)
			return task{order.Argv[0], model.TaskNumber(number)}
		}
	}
	panic("an order names no task")
}

func (r *runner) end(ended *run, outcome model.Outcome) {
	if ended.outcome != model.Running {
		return
	}
	ended.outcome, ended.to = outcome, r.tell("attempt %d is %s", ended.attempt, outcome)
	if !ended.pauses.open() {
		r.free += ended.cpus
	}
	r.running = slices.DeleteFunc(r.running, func(other *run) bool { return other == ended })
	r.report(ended.attempt, core.Ended{Attempt: ended.attempt, Start: ended.start, End: r.clock(), Outcome: outcome})
	r.startWhatFits()
}
