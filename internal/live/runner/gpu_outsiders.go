package runner

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/duly-scheduler/duly/internal/live/runner/nvidia"
)

// The runner does nothing else while it asks who computes on the GPUs. So it waits only
// for a limited time, and keeps the answer for several times as long as that took.
const (
	outsidersWait       = 5 * time.Second
	outsidersKeptFactor = 10
	outsidersKeptLeast  = time.Second
)

// gpuOutsiders are the processes that compute on the machine's GPUs, apart from the runner's own tasks.
type gpuOutsiders struct {
	processes []nvidia.Process
	expires   time.Time
}

// outsiderOn returns a process that computes on a device and is none of the runner's, if there is one.
func (r *runner) outsiderOn(device string) (nvidia.Process, bool) {
	if r.Scope == "" || len(r.Indexes) == 0 { // An engine has granted the devices, or nvidia-smi knows none.
		return nvidia.Process{}, false
	}
	if time.Now().After(r.outsiders.expires) {
		r.findOutsiders()
	}
	index := r.index(device)
	gpu, slice, _ := strings.Cut(index, ":")
	for _, p := range r.outsiders.processes {
		on := r.Indexes[p.GPU]
		if on == index || on == gpu && (p.Slice == "" || p.Slice == slice) {
			return p, true
		}
	}
	return nvidia.Process{}, false
}

func (r *runner) findOutsiders() {
	ctx, cancel := context.WithTimeout(context.Background(), outsidersWait)
	defer cancel()
	began := time.Now()
	r.outsiders.processes = slices.DeleteFunc(nvidia.Processes(ctx), func(p nvidia.Process) bool { return r.started(p.PID) })
	r.outsiders.expires = time.Now().Add(max(outsidersKeptLeast, outsidersKeptFactor*time.Since(began)))
}
