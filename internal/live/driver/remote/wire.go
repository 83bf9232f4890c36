// Package remote carries drivers and their spools over a byte stream. Serve is
// the far end: duly's own binary, which builds whichever driver a site's kind
// names. A Host is the near end, and keeps one stream for all its sites.
// The stream speaks net/rpc.
package remote

import (
	"time"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Greeting precedes the far end's version, on the last line before the calls begin.
const Greeting = "duly-far-end"

// A link that is cut may say nothing, so the near end keeps asking the time,
// and each end gives up on one that has been quiet for too long.
const (
	pingEvery  = 5 * time.Second
	quietLimit = 45 * time.Second
)

// The names of the far end's own services.
const (
	clockService  = "Clock"
	driverService = "Driver"
	spoolService  = "Spool"
)

// Handle names a driver or a spool that is open at the far end, for as long as
// the stream lasts. Zero names none.
type Handle int

// None stands for an argument or answer that says nothing.
type None struct{}

// Place is a site as the far end is told of it.
type Place struct {
	Site spec.Site
	// Owner keeps apart the folders of daemons that use the same account.
	Owner string
}

// WorkerCall asks a driver about one worker.
type WorkerCall struct {
	Driver  Handle
	Worker  model.WorkerID
	Size    model.Resources
	Limit   model.Duration
	Exclude []model.NodeName
}

// ObserveCall asks a driver about several workers.
type ObserveCall struct {
	Driver  Handle
	Workers []model.WorkerID
}

// Observed is its answer, which may be good in part.
type Observed struct {
	Statuses map[model.WorkerID]driver.Status
	Trouble  string
}

// PostCall hands a batch to a spool.
type PostCall struct {
	Spool Handle
	Batch spool.Batch
}

// ReportsCall asks a spool for the reports after the first Have, so that none
// is lost with an answer that its caller stopped waiting for. The answer is
// JSON, since gob cannot tell an exit code of 0 from none.
type ReportsCall struct {
	Spool Handle
	Have  int
	Wait  bool
}

// LogCall asks a spool for a piece of a log.
type LogCall struct {
	Spool   Handle
	Attempt model.AttemptID
	Stream  spool.Stream
	Offset  int64
}
