package runner

import (
	"errors"
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/live/runner/proc"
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

func TestAProbeEndsOnlyWhenItRestsOrWorksWithoutGrowing(t *testing.T) {
	sample := func(cpu model.Duration, mebibytes int64, busy bool) proc.Process {
		return proc.Process{CPU: time.Duration(cpu) * time.Millisecond, Resident: mebibytes << 20, Busy: busy}
	}
	for name, samples := range map[string][]proc.Process{
		"it sleeps":                   {sample(0, 1, false), sample(0, 1, false)},
		"it computes":                 {sample(90, 9, true), sample(190, 9, true), sample(290, 9, true)},
		"it gets little CPU at first": {sample(10, 5, true), sample(10, 5, true), sample(20, 5, true), sample(90, 99, true), sample(90, 99, false)},
	} {
		var g growth
		var use useMeter
		for i := range samples {
			use.addSample(samples[i : i+1])
			if stopped := g.hasStopped(&use); stopped != (i == len(samples)-1) {
				t.Errorf("if %s, sample %d says that it has stopped: %v", name, i, stopped)
			}
		}
	}
}
