package sim

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
)

// pausesOf returns the lines of pauses.csv, without its header.
func pausesOf(t *testing.T, r *Result) string {
	t.Helper()
	var file bytes.Buffer
	if err := r.WritePauses(&file); err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(file.String())[1:], " ")
}

func named(r workload.Row) workload.Row {
	r.Name = r.ID
	return r
}

func TestAPausedJobStandsStillAndFreesItsCPUs(t *testing.T) {
	site := host("a", 1, 1)
	site.Price = 3600
	s := scenario(one(site), row("long", 0, 40, nil), due(row("urgent", 5, 3, nil), 30), due(row("more-urgent", 6, 1, nil), 20))
	r := replay(t, s, "preemptive-edf")
	// A site that states no memory holds only one siteful of paused work, so the third job waits.
	_, attempts := files(t, r)
	if want := "long,a,0,44,done,0,0,40 urgent,a,5,8,done,0,0,3 more-urgent,a,8,9,done,0,0,1"; attempts != want {
		t.Errorf("the attempts are %s, want %s", attempts, want)
	}
	if got, want := pausesOf(t, r), "long,a,5,9"; got != want {
		t.Errorf("the pauses are %s, want %s", got, want)
	}
	if scores := r.Scores(); scores.Utilization != 1 || scores.Cost != 44 {
		t.Errorf("the utilization is %v and the cost %v, want 1 and 44", scores.Utilization, scores.Cost)
	}
}

func TestAnUrgentJobIsPromisedOnAFullMachine(t *testing.T) {
	unestimated := row("long", 0, 40, nil)
	unestimated.Estimate = 0
	allocation := batch(1, 1, 60*sec, model.Hour)
	for name, c := range map[string]struct {
		site   model.SiteSpec
		long   workload.Row
		submit int
	}{
		"beside a job with an estimate":  {host("a", 1, 1), row("long", 0, 40, nil), 2},
		"beside a job with a deadline":   {host("a", 1, 1), due(row("long", 0, 40, nil), 120), 2},
		"beside a job with only that":    {host("a", 1, 1), due(unestimated, 120), 2},
		"beside a job with neither":      {host("a", 1, 1), unestimated, 2},
		"in an allocation that is ready": {allocation, row("long", 0, 40, nil), 62},
	} {
		t.Run(name, func(t *testing.T) {
			urgent := due(row("urgent", c.submit, 3, nil), c.submit+25)
			r := replay(t, scenario(one(c.site), named(c.long), named(urgent)), "duly")
			if fate := r.Fates[1]; !fate.Promised || fate.Outcome != OnTime {
				t.Errorf("the urgent job's fate is %+v", fate)
			}
			if len(r.Attempts) != 2 || len(r.Pauses) != 1 || r.Fates[0].Finish.Sub(r.Fates[0].Start) != 43*sec {
				t.Errorf("the long job lost more than 3 s: %+v, with the pauses %s", r.Attempts, pausesOf(t, r))
			}
		})
	}
}

func TestAJobIsNotPausedWhereThatWouldHurtOrNotHelp(t *testing.T) {
	small := host("a", 1, 1)
	small.Capacity.Memory = 10
	plain := host("a", 1, 1)
	long, urgent := row("long", 0, 400, nil), due(row("urgent", 10, 100, nil), 250)
	large := &workload.More{Memory: 6}
	for name, c := range map[string]struct {
		policy       string
		site         model.SiteSpec
		long, urgent workload.Row
		wantPauses   int
	}{
		"nothing speaks against it":  {"duly", plain, long, urgent, 1},
		"no deadline is at stake":    {"duly", plain, long, due(urgent, 2000), 0},
		"its promise would break":    {"duly", plain, due(long, 660), urgent, 0},
		"it asks not to be":          {"duly", plain, row("long", 0, 400, &workload.More{NoPause: true}), urgent, 0},
		"the memory would not fit":   {"duly", small, row("long", 0, 400, large), due(row("urgent", 10, 100, large), 250), 0},
		"the time limit is far":      {"duly", batch(1, 1, 0, 2000*sec), long, urgent, 1},
		"the time limit is too near": {"duly", batch(1, 1, 0, 480*sec), long, urgent, 0},
		"the part is switched off":   {"duly-without-pausing", plain, long, urgent, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := replay(t, scenario(one(c.site), named(c.long), named(c.urgent)), c.policy)
			if len(r.Pauses) != c.wantPauses || r.Fates[0].Outcome != OnTime {
				t.Errorf("the long job is %s, with the pauses %q", r.Fates[0].Outcome, pausesOf(t, r))
			}
		})
	}
}

func TestPausedWorkGoesOnBeforeWorkThatIsDueLater(t *testing.T) {
	s := scenario(one(host("a", 1, 1)),
		named(due(row("long", 0, 40, nil), 200)), named(due(row("later", 1, 10, nil), 1000)), named(due(row("urgent", 2, 3, nil), 27)))
	r := replay(t, s, "duly")
	if r.Fates[0].Finish != at(43) || r.Fates[1].Start != at(43) {
		t.Errorf("the attempts are %+v", r.Attempts)
	}
}

func TestAPausedJobTakesItsCPUsBackFromOneThatOverruns(t *testing.T) {
	site := host("a", 1, 1)
	site.Capacity.Memory = 10
	overrunning := due(row("urgent", 2, 3, nil), 27)
	overrunning.Runtime = 500 * sec
	r := replay(t, scenario(one(site), named(due(row("long", 0, 40, nil), 200)), named(overrunning)), "duly")
	if fate := r.Fates[0]; !fate.Promised || fate.Outcome != OnTime || r.Fates[1].Start > at(27) {
		t.Errorf("the attempts are %+v, with the pauses %s", r.Attempts, pausesOf(t, r))
	}
}

func TestAnUrgentSweepPausesOnlyWhatItNeeds(t *testing.T) {
	s := scenario(one(host("a", 4, 1)))
	for i := range 4 {
		s.Workload.Rows = append(s.Workload.Rows, named(row(fmt.Sprint("long", i), 0, 1000, nil)))
	}
	for i := range 2 {
		s.Workload.Rows = append(s.Workload.Rows, due(row(fmt.Sprint("task", i), 10, 20, &workload.More{Job: "sweep"}), 100))
	}
	r := replay(t, s, "duly")
	if fate := r.Fates[5]; !fate.Promised || fate.Outcome != OnTime || len(r.Pauses) != 2 {
		t.Errorf("the sweep's fate is %+v, with the pauses %s", fate, pausesOf(t, r))
	}
}

// prioritizing gives one job a higher priority, which a workload cannot state.
type prioritizing struct {
	policy.Planner
	job model.JobID
}

func (p prioritizing) Quote(job *model.Job) (model.Verdict, func()) {
	if job.ID == p.job {
		job.Priority = 1
	}
	return p.Planner.Quote(job)
}

func TestAnOverloadSavesAHigherPriorityFirst(t *testing.T) {
	for favoured := range 3 {
		s := scenario(one(host("a", 1, 1)))
		s.Late, s.Confidence = model.LateStop, 0.9999 // Nothing is promised, and only one job can be on time.
		for i := range 3 {
			s.Workload.Rows = append(s.Workload.Rows, named(due(row(fmt.Sprint("job", i), 0, 100, nil), 150+i)))
		}
		r, err := Run(s, "duly", func(env *policy.Env) policy.Policy {
			p := makerNamed(t, "duly")(env)
			p.Planner = prioritizing{p.Planner, s.jobID(favoured)}
			return p
		}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if r.Fates[favoured].Outcome != OnTime {
			t.Errorf("job %d has the higher priority, but the attempts are %+v", favoured, r.Attempts)
		}
	}
}

func TestAnUrgentJobOfUnknownLengthGetsRoomWithoutAPromise(t *testing.T) {
	long, urgent := row("long", 0, 40, nil), due(row("urgent", 2, 3, nil), 27)
	long.Estimate, urgent.Estimate = 0, 0
	r := replay(t, scenario(one(host("a", 1, 1)), named(long), named(urgent)), "duly")
	if fate := r.Fates[1]; fate.Promised || fate.Outcome != OnTime || len(r.Attempts) != 2 {
		t.Errorf("the urgent job's fate is %+v, after the attempts %+v", fate, r.Attempts)
	}
}
