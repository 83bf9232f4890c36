package sim

import "github.com/duly-scheduler/duly/internal/sched/model"

// An event is something that the world will do, to whichever of run, worker and
// site its kind concerns.
type event struct {
	at     model.Time
	lag    float64 // by how much at was rounded up
	kind   eventKind
	serial int // breaks ties
	run    *run
	worker *worker
	site   *site
}

// eventKind also orders the events of one instant.
type eventKind uint8

const (
	runStepEnds eventKind = iota // it finishes, or completes a checkpoint
	workerExpires
	silenceBegins
	silenceNoticed
	siteFails
	outageNoticed
	siteRecovers
	silenceEnds
	workerStarts
	loadChanges
	loadSampled
	progressDue
)

// An eventQueue is a heap of events, the earliest first.
type eventQueue []*event

func (a *eventQueue) Len() int      { return len(*a) }
func (a *eventQueue) Swap(i, j int) { (*a)[i], (*a)[j] = (*a)[j], (*a)[i] }
func (a *eventQueue) Push(e any)    { *a = append(*a, e.(*event)) }

func (a *eventQueue) Less(i, j int) bool {
	x, y := (*a)[i], (*a)[j]
	return x.at < y.at || x.at == y.at && (x.kind < y.kind || x.kind == y.kind && x.serial < y.serial)
}

func (a *eventQueue) Pop() any {
	*a = (*a)[:len(*a)-1]
	return nil
}
