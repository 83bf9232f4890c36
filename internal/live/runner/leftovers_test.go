package runner

import (
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/live/runner/proc"
)

func TestWorkIsToldFromAnIdleServersWaking(t *testing.T) {
	// Each case says what a process does in each of 30 seconds.
	for name, c := range map[string]struct {
		second func(p *proc.Activity)
		idle   bool
	}{
		"nothing":           {func(*proc.Activity) {}, true},
		"a timer":           {func(p *proc.Activity) { p.CPU += 5 * time.Millisecond }, true},
		"a look at /proc":   {func(p *proc.Activity) { p.Read += 4000 }, true},
		"caught awake":      {func(p *proc.Activity) { p.Busy = !p.Busy }, true},
		"computing":         {func(p *proc.Activity) { p.CPU += 50 * time.Millisecond }, false},
		"uploading":         {func(p *proc.Activity) { p.Read += 100_000 }, false},
		"writing a byte":    {func(p *proc.Activity) { p.Written++ }, false},
		"waiting for disks": {func(p *proc.Activity) { p.Busy = true }, false},
		"forking":           {func(p *proc.Activity) { p.PID++ }, false},
	} {
		var left leftovers
		var process proc.Activity
		now := time.Now()
		for range 30 {
			now = now.Add(time.Second)
			c.second(&process)
			left.update([]proc.Activity{process}, now)
		}
		if rest := now.Sub(left.worked); (rest >= defaultQuiet) != c.idle {
			t.Errorf("%s: it has been idle for %v", name, rest)
		}
	}
}
