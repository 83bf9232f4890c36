package runner

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/duly-scheduler/duly/internal/live/durable"
	"github.com/duly-scheduler/duly/internal/live/runner/proc"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// The runner's own files in its spool.
const (
	configFile = "runner.json"
	lockFile   = "runner.lock" // locked for as long as it lives, and holds its pid
	logFile    = "runner.log"
)

// Setup is what a runner is told once, when it is launched.
type Setup struct {
	Site model.SiteName  `json:"site"`
	Size model.Resources `json:"size"`
	GPUPool

	Idle  time.Duration `json:"idle"`            // how long it stays with nothing to do
	Grace time.Duration `json:"grace"`           // from SIGTERM to SIGKILL
	Quiet time.Duration `json:"quiet,omitempty"` // how long a task's leftovers may be idle; 0 is defaultQuiet
	Limit time.Duration `json:"limit,omitempty"` // when a batch system ends it; 0 is never

	// Handed is the environment that a batch system was given to start it in.
	// Whatever differs from that is the work of the batch system or the site's setup.
	Handed []string `json:"handed,omitempty"`
}

// The usual Idle and Grace.
const (
	DefaultIdle  = 5 * time.Minute
	DefaultGrace = 3 * time.Second
)

// config is what the file runner.json holds: the Setup, and what identifies this runner.
type config struct {
	Setup
	Launched model.Time `json:"launched"`
	Token    string     `json:"token"` // random, so that no other runner's processes bear its marks
	Machine  machine    `json:"machine,omitzero"`

	Allocation bool `json:"allocation,omitempty"` // a batch system starts it, picks its GPUs, and may end it
}

// mark returns what an attempt's processes have in proc.MarkVar.
func (c *config) mark(attempt model.AttemptID) string {
	return fmt.Sprintf("%s.%d", c.Token, attempt)
}

// attemptBits is how many of a tag's low bits tell one runner's attempts apart.
const attemptBits = 24

// tag returns what an attempt's processes carry. Its 38 random bits are the
// runner's own, and the bit above them keeps it from any limit that a person would set.
func (c *config) tag(attempt model.AttemptID) proc.Tag {
	sum := sha256.Sum256([]byte(c.Token))
	random := binary.BigEndian.Uint64(sum[:]) >> (attemptBits + 2)
	return proc.Tag(1<<62 | random<<attemptBits | uint64(attempt)%(1<<attemptBits))
}

// started reports whether a process bears the mark or the tag of one of the runner's attempts.
func (c *config) started(pid int) bool {
	return proc.ReadTag(pid)>>attemptBits == c.tag(0)>>attemptBits || strings.HasPrefix(proc.Mark(pid), c.Token+".")
}

func (c *config) write(dir spool.Dir) error {
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return durable.ReplaceUnsynced(dir.File(configFile), text) // A runner may read the file at any time.
}

func readConfig(dir spool.Dir) (c config, err error) {
	text, err := os.ReadFile(dir.File(configFile))
	if err == nil {
		err = json.Unmarshal(text, &c)
	}
	return c, err
}

func instant(t time.Time) model.Time { return model.Time(t.UnixMilli()) }
