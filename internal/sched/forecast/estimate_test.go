package forecast

import (
	"fmt"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

func TestOtherKindsShortenAnEstimateOnlySoFar(t *testing.T) {
	for _, took := range []model.Duration{300 * model.Millisecond, model.Second, 20 * model.Second} {
		h := NewHistory(&model.Memory{})
		for i := range 24 {
			finish(h, job(model.Kind(fmt.Sprint("try", i)), 10*model.Minute), took, 1)
		}
		if chance := 1 - h.Forecast(job("other", 3*model.Hour)).Task.Above(10*model.Minute); chance > 0.1 {
			t.Errorf("after runs of %d ms, a job of three hours ends in ten minutes with chance %.2f", took, chance)
		}
	}
}
