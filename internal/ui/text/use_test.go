package text

import (
	"strings"
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

func TestOnlyAFarMismatchIsRemarkedOn(t *testing.T) {
	const gib model.Bytes = 1 << 30
	job := api.Job{Needs: api.Resources{CPUs: 4, Memory: new(8 * gib)}}
	start := time.Unix(1000, 0)
	for _, c := range []struct {
		outcome model.Outcome
		busy    float64
		peak    model.Bytes
		advice  string
	}{
		{model.Done, 3, 5 * gib, ""},
		{model.Done, 8, 16 * gib, "raise"},
		{model.Done, 1, gib, "lower"},
		{model.Failed, 1, gib, ""},
	} {
		attempts := []api.Attempt{{
			Outcome: c.outcome, Start: spec.Time{Time: start}, End: spec.Time{Time: start.Add(time.Minute)},
			CPUSeconds: new(60 * c.busy), PeakMemory: &c.peak,
		}}
		for _, said := range []string{CPUMismatch(job, attempts), MemoryMismatch(job, attempts)} {
			if (said == "") != (c.advice == "") || !strings.Contains(said, c.advice) {
				t.Errorf("for %+v, the remark is %q", c, said)
			}
		}
	}
}
