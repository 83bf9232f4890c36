package runner

import (
	"errors"
	"testing"

	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

func TestNoTaskStartsWithoutMemory(t *testing.T) {
	const gib model.Bytes = 1 << 30
	for name, c := range map[string]struct {
		running         int
		peak, hostSpare model.Bytes
		want            error
	}{
		"there is room":                     {running: 2, peak: gib, hostSpare: gib},
		"the site is full":                  {running: 3, peak: gib, hostSpare: 9 * gib, want: errSiteMemory},
		"other programs leave too little":   {running: 1, peak: gib, hostSpare: gib / 2, want: errHostMemory},
		"the host's reserve is gone":        {hostSpare: -1, want: errHostMemory},
		"a lone task expects more than all": {peak: 9 * gib, hostSpare: gib},
	} {
		r := &runner{memory: newMemoryGuard()}
		r.Size.Memory = 3 * gib
		r.memory.peaks[1] = c.peak
		r.memory.readHost = func() model.Bytes { return c.hostSpare }
		for range c.running {
			r.running = append(r.running, &attempt{job: 1})
		}
		if err := r.checkMemory(&spool.Order{Job: 1}); !errors.Is(err, c.want) {
			t.Errorf("if %s, the check says %v; want %v", name, err, c.want)
		}
	}
}
