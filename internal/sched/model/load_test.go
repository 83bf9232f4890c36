package model_test

import (
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

func TestScarcestResource(t *testing.T) {
	host := model.Resources{CPUs: 64, Memory: 1000, GPUs: 8}
	for _, c := range []struct {
		needs, whole model.Resources
		name         string
		share        float64
	}{
		{model.Resources{CPUs: 32, Memory: 100, GPUs: 1}, host, "CPUs", 0.5},
		{model.Resources{CPUs: 1, Memory: 250}, host, "memory", 0.25},
		{model.Resources{CPUs: 1, GPUs: 1}, host, "GPUs", 0.125},
		{model.Resources{CPUs: 1, Memory: 1 << 40, GPUs: 1}, model.Resources{CPUs: 4, Memory: model.AnyMemory}, "CPUs", 0.25},
	} {
		scarcest, share := c.needs.Load().Scarcest(c.whole.Load())
		if scarcest.String() != c.name || share != c.share {
			t.Errorf("%+v takes %v of the %v of %+v, want %v of the %s", c.needs, share, scarcest, c.whole, c.share, c.name)
		}
	}
}
