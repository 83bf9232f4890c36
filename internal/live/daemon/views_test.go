package daemon

import (
	"fmt"
	"testing"

	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

func TestALongPlanLetsTheLoopGoOn(t *testing.T) {
	const last = query.ViewsPerTurn + 1
	r := newRig(t)
	var submissions []call
	for id := range model.JobID(last) {
		s := array(fmt.Sprint("job", id), 1)
		s.NotBefore = spec.TimeOf(r.now.Add(model.Hour))
		submissions = append(submissions, r.submit(id+1, s))
	}
	r.do(submissions...)

	plans := make(chan query.Plan, 1)
	go func() {
		plan, err := r.d.Queries.Plan(t.Context())
		if err != nil {
			t.Error(err)
		}
		plans <- plan
	}()
	r.turn(<-r.d.requests)
	select {
	case <-plans:
		t.Fatal("the whole plan was read in one turn")
	case rest := <-r.d.requests:
		r.do(r.cancel(last))
		r.turn(rest)
	}
	if jobs := (<-plans).Jobs; len(jobs) != last || jobs[0].State != model.JobWaiting || jobs[last-1].State != model.JobCancelled {
		t.Errorf("the plan has %d jobs, and the last is %s", len(jobs), jobs[len(jobs)-1].State)
	}
}
