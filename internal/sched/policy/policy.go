// Package policy decides where and when tasks run.
//
// A Policy is put together from parts, and each named policy is a short file
// that picks them. To add one, write its Maker and list it in package catalog; the
// core never asks which policy it has.
package policy

import (
	"math/rand/v2"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Env is all that a policy can see besides the jobs that it is shown. The core
// keeps it current. Nothing in it tells a task's true run time or the future.
type Env struct {
	Now    model.Time
	Sites  []*model.Site // by Index
	Memory *model.Memory // for what should outlast a restart
	Rand   *rand.Rand
}

// Maker puts a policy together.
type Maker func(*Env) Policy

// Policy is a set of parts. Only Planner is required.
type Policy struct {
	Planner Planner

	// Observers learn from each event before the planner sees it.
	Observers []Observer

	// Checkpoints paces the saves of jobs that can save. Without it they save only when suspended.
	Checkpoints CheckpointRule

	// Intake orders jobs that are submitted at one instant, though none is
	// admitted before a job that it comes after. Without it they keep their order.
	Intake Order

	// Spread narrows the sites that a split job is divided among. Without it, all that suit are used.
	Spread func(sites []*model.Site) []*model.Site

	// Opinion tells what the policy has learned of a site, for people to read.
	Opinion func(*model.Site) model.PolicyStats

	// Advise says what would help a job that is at risk.
	Advise func(*model.Job) []model.Remedy

	// Pipelines judges pipelines. Without it they run, but get no promise.
	Pipelines PipelineJudge

	// OrdersAhead lets the core queue a job's next short tasks at a worker,
	// for as long as the planner keeps choosing that job there.
	OrdersAhead bool
}

// Observer hears of each event as it happens, also of those that its own
// planner causes.
type Observer interface {
	Observe(model.Event)
}

// Planner admits jobs and starts their tasks. It learns of all else through
// events, and of a job's fields it changes only Standing.
type Planner interface {
	Observer

	// Quote answers a submission and changes nothing. If the job is taken, the
	// core calls accept at once, unless that is nil.
	Quote(*model.Job) (verdict model.Verdict, accept func())

	// Plan starts and suspends what it sees fit, once all events of an instant
	// are in. It returns when to plan again if nothing happens, or model.Never.
	Plan(Dispatcher) model.Time

	// Outlook forecasts the end of an unfinished job.
	Outlook(*model.Job) model.Outlook

	// Bookings lists what is set aside for tasks that have not started.
	Bookings() []model.Booking
}

// Dispatcher carries out a planner's decisions. Each length is how long the
// planner expects the attempt to take.
type Dispatcher interface {
	// Start starts the job's next task at the site. It returns nil if the job is
	// not ready, may not use the site, or finds no room on any one worker.
	Start(job *model.Job, site *model.Site, length model.Duration) *model.Attempt

	// Backup starts a copy that races with an attempt, if its job allows that.
	Backup(of *model.Attempt, site *model.Site, length model.Duration) *model.Attempt

	// Suspend has a running attempt save and stop, if its job can save. Its task
	// then waits again, and may resume anywhere.
	Suspend(*model.Attempt)
}

// CheckpointRule returns how long an attempt should work before its next
// checkpoint, or model.Forever.
type CheckpointRule func(*model.Attempt) model.Duration

// Order compares two jobs, and is negative if a goes first.
type Order func(a, b *model.Job) int

// PipelineJudge promises pipelines as wholes. The planner sees only their
// steps, as jobs that come with a deadline and a standing.
type PipelineJudge interface {
	// Rule judges a pipeline that is new, changed or retried, and changes nothing.
	Rule(whole *model.Job) Ruling

	// Outlook forecasts an unfinished pipeline or step. A step's chance is its pipeline's.
	Outlook(*model.Job) model.Outlook
}

// Ruling is what a pipeline gets.
type Ruling struct {
	Verdict   model.Verdict
	Standing  model.Standing // of the whole, and of each step
	Deadlines []model.Time   // of its OpenSteps
}

// Hourly is the checkpoint rule of policies that have none of their own.
func Hourly(*model.Attempt) model.Duration { return model.Hour }
