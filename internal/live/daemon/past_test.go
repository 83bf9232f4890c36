package daemon

import (
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

func TestAChanceIsStoredOnlyWhenItMoves(t *testing.T) {
	r := newRig(t)
	s := array("later", 1)
	s.NotBefore, s.Deadline, s.Takes = spec.TimeOf(r.now.Add(model.Hour)), spec.TimeOf(r.now.Add(model.Day)), spec.EstimateOf(model.Estimate{Low: model.Minute, High: model.Minute})
	r.do(r.submit(1, s))
	chances := func() (chances []float64) {
		for range 5 {
			r.now = r.now.Add(2 * model.Second)
			r.turn()
		}
		readings, err := r.d.Queries.Chances(t.Context(), 1)
		r.check(err)
		for _, reading := range readings {
			chances = append(chances, reading.Chance)
		}
		return chances
	}
	if got := chances(); len(got) != 1 || got[0] < 0.95 {
		t.Errorf("a steady chance is stored as %v", got)
	}
	r.do(func(d *Daemon) error {
		_, err := d.Amend(t.Context(), spec.Ref{ID: 1}, Amendment{Deadline: new(s.NotBefore.Model().Add(model.Second))})
		return err
	})
	if got := chances(); len(got) != 2 || got[1] > 0.5 {
		t.Errorf("with a hopeless deadline the readings are %v", got)
	}
}
