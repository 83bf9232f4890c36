package sim

import "github.com/duly-scheduler/duly/internal/sched/core"

// reports holds what the core is to hear in its next step. The inputs that every job
// causes lie in slices that are used again, which saves a fifth of all garbage.
type reports struct {
	inputs    []core.Input
	submitted []core.Submit
	started   []core.Started
	ended     []core.Ended
}

func (n *reports) report(input core.Input) { n.inputs = append(n.inputs, input) }

func (n *reports) reportSubmit(input core.Submit)   { n.report(appendAndPoint(&n.submitted, input)) }
func (n *reports) reportStarted(input core.Started) { n.report(appendAndPoint(&n.started, input)) }
func (n *reports) reportEnded(input core.Ended)     { n.report(appendAndPoint(&n.ended, input)) }

func appendAndPoint[T core.Input](list *[]T, input T) *T {
	*list = append(*list, input)
	return &(*list)[len(*list)-1]
}

func (n *reports) clear() {
	*n = reports{n.inputs[:0], n.submitted[:0], n.started[:0], n.ended[:0]}
}
