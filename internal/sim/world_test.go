package sim

import (
	"bytes"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/catalog"
)

const sec = model.Second

func at(seconds int) model.Time { return model.Time(seconds) * model.Time(sec) }

// row returns a one-CPU job whose estimate is right.
func row(id string, submit, runtime int, more *workload.More) workload.Row {
	length := model.Duration(runtime) * sec
	return workload.Row{ID: id, Submit: at(submit), NotBefore: at(submit), Deadline: model.Never, Runtime: length, Estimate: length, CPUs: 1, More: more}
}

func due(r workload.Row, deadline int) workload.Row {
	r.Deadline = at(deadline)
	return r
}

func wide(r workload.Row, cpus int) workload.Row {
	r.CPUs = cpus
	return r
}

func host(name model.SiteName, cpus int, speed float64) model.SiteSpec {
	return model.SiteSpec{Name: name, Capacity: model.Resources{CPUs: cpus, Memory: model.AnyMemory}, Speed: speed}
}

func batch(cpus, node int, wait, limit model.Duration) model.SiteSpec {
	site := host("q", cpus, 1)
	site.Batch = &model.Batch{Node: model.Resources{CPUs: node, Memory: model.AnyMemory}, QueueWait: wait, TimeLimit: limit}
	return site
}

func scenario(sites []model.SiteSpec, rows ...workload.Row) *Scenario {
	return &Scenario{Workload: &workload.Workload{Rows: rows}, Sites: sites, Detect: DefaultDetect, Late: model.LateRun, Confidence: 0.95}
}

func one(site model.SiteSpec) []model.SiteSpec { return []model.SiteSpec{site} }

func replay(t testing.TB, s *Scenario, name string) *Result {
	t.Helper()
	chosen, err := catalog.Named(name)
	if err != nil {
		t.Fatal(err)
	}
	result, err := Run(s, name, chosen.Make, nil)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// files returns the lines of jobs.csv and attempts.csv, without their headers.
func files(t *testing.T, r *Result) (jobs, attempts string) {
	t.Helper()
	var j, a bytes.Buffer
	if err := r.WriteJobs(&j); err != nil {
		t.Fatal(err)
	}
	if err := r.WriteAttempts(&a); err != nil {
		t.Fatal(err)
	}
	body := func(b *bytes.Buffer) string { return strings.Join(strings.Fields(b.String())[1:], " ") }
	return body(&j), body(&a)
}

func TestTheWorldsRules(t *testing.T) {
	saves := &workload.More{Checkpoints: true, CheckpointCost: 60 * sec}
	sweep := &workload.More{Job: "s"}
	a, b := host("a", 1, 1), host("b", 1, 0.5)
	linked := host("a", 1, 2)
	linked.Bandwidth = 100

	for _, c := range []struct {
		name     string
		scenario *Scenario
		outages  []workload.Outage
		loads    []workload.Load
		late     model.LateRule
		attempts string // job,site,start,end,outcome,checkpoints,from,to
		jobs     string // id,outcome,promised,chance,start,finish
	}{{
		name:     "speed divides the run time, and transfers come on top",
		scenario: scenario(one(linked), row("j", 5, 100, &workload.More{InputBytes: 1000, OutputBytes: 500})),
		attempts: "j,a,5,70,done,0,0,100",
	}, {
		name:     "load slows a job while it lasts",
		scenario: scenario(one(a), row("j", 0, 100, nil)),
		loads:    []workload.Load{{Site: "a", Start: at(20), End: at(60), Share: 0.75}},
		attempts: "j,a,0,130,done,0,0,100",
	}, {
		name:     "an outage is noticed late, and the job starts over",
		scenario: scenario([]model.SiteSpec{a, b}, row("j", 0, 100, nil)),
		outages:  []workload.Outage{{Site: "a", Start: at(40), End: at(500)}},
		attempts: "j,a,0,40,lost,0,0,0 j,b,70,270,done,0,0,100",
	}, {
		name:     "a short outage is noticed when it ends",
		scenario: scenario(one(a), row("j", 0, 100, nil)),
		outages:  []workload.Outage{{Site: "a", Start: at(40), End: at(45)}, {Site: "a", Start: at(42), End: at(50)}},
		attempts: "j,a,0,40,lost,0,0,0 j,a,50,150,done,0,0,100",
	}, {
		name:     "a job sent to a dead site is sent again",
		scenario: scenario([]model.SiteSpec{a, b}, row("j", 10, 100, nil)),
		outages:  []workload.Outage{{Site: "a", Start: at(0), End: at(500)}},
		attempts: "j,b,30,230,done,0,0,100",
	}, {
		name:     "a job that ends as the outage begins is done",
		scenario: scenario(one(a), row("j", 0, 100, nil)),
		outages:  []workload.Outage{{Site: "a", Start: at(100), End: at(500)}},
		attempts: "j,a,0,100,done,0,0,100",
	}, {
		name:     "saving and resuming take time, and a save that is cut off keeps nothing",
		scenario: scenario(one(a), row("j", 0, 8000, saves)),
		outages:  []workload.Outage{{Site: "a", Start: at(7300), End: at(7400)}},
		attempts: "j,a,0,7300,lost,1,0,3600 j,a,7400,11920,done,1,3600,8000",
	}, {
		name:     "a late job is stopped at its deadline, and one that ends just then is on time",
		scenario: scenario(one(a), due(row("j", 0, 100, nil), 100), due(row("k", 0, 100, nil), 150), due(row("l", 0, 9, nil), 120)),
		late:     model.LateStop,
		attempts: "j,a,0,100,done,0,0,100 k,a,100,150,stopped,0,0,0",
		jobs:     "j,on_time,false,,0,100 k,dropped,false,,100, l,dropped,false,,,",
	}, {
		name:     "rounding to milliseconds does not add up",
		scenario: scenario(one(host("a", 1, 3)), row("j", 0, 1, nil), row("k", 0, 1, nil), due(row("l", 0, 1, nil), 1)),
		late:     model.LateStop,
		attempts: "j,a,0,0.334,done,0,0,1 k,a,0.334,0.667,done,0,0,1 l,a,0.667,1,done,0,0,1",
	}, {
		name:     "the room of a job that is stopped is there for one submitted at that instant",
		scenario: scenario([]model.SiteSpec{a, b}, due(row("j", 0, 100, nil), 50), row("k", 50, 10, nil)),
		late:     model.LateStop,
		attempts: "j,a,0,50,stopped,0,0,0 k,a,50,60,done,0,0,10",
	}, {
		name:     "a job waits for the one it comes after",
		scenario: scenario(one(host("a", 4, 1)), row("s1", 0, 10, sweep), row("s2", 0, 30, sweep), row("m", 0, 5, &workload.More{After: []int{0}})),
		attempts: "s1,a,0,10,done,0,0,10 s2,a,0,30,done,0,0,30 m,a,30,35,done,0,0,5",
	}, {
		name:     "a batch queue's wait is paid once for each allocation",
		scenario: scenario(one(batch(2, 2, 300*sec, model.Hour)), row("s1", 0, 10, sweep), row("s2", 0, 20, sweep), row("s3", 0, 10, sweep)),
		attempts: "s1,q,300,310,done,0,0,10 s2,q,300,320,done,0,0,20 s3,q,310,320,done,0,0,10",
	}, {
		name:     "a time limit ends a job that cannot save, and none is wider than a node",
		scenario: scenario(one(batch(4, 2, 0, 1000*sec)), row("j", 0, 1500, nil), wide(row("k", 0, 1, nil), 3)),
		attempts: "j,q,0,1000,lost,0,0,0",
		jobs:     "j,failed,false,,0,",
	}, {
		name:     "a job that can save goes on in the next allocation",
		scenario: scenario(one(batch(1, 1, 100*sec, 1000*sec)), row("j", 0, 1500, saves)),
		attempts: "j,q,100,1010,moved,1,0,850 j,q,1110,1820,done,0,850,1500",
	}} {
		t.Run(c.name, func(t *testing.T) {
			c.scenario.Outages, c.scenario.Loads, c.scenario.Late = c.outages, c.loads, c.late
			jobs, attempts := files(t, replay(t, c.scenario, "fcfs"))
			if attempts != c.attempts {
				t.Errorf("the attempts are\n%s\nwant\n%s", attempts, c.attempts)
			}
			if c.jobs != "" && jobs != c.jobs {
				t.Errorf("the jobs are\n%s\nwant\n%s", jobs, c.jobs)
			}
		})
	}
}

// Four CPUs. Job a takes three of them, b needs two, c all four; d is long and e short.
func TestBaselinesOnASmallExample(t *testing.T) {
	s := scenario(one(host("a", 4, 1)),
		wide(row("a", 0, 100, nil), 3), due(wide(row("b", 1, 100, nil), 2), 900), due(wide(row("c", 2, 20, nil), 4), 300),
		row("d", 3, 250, nil), row("e", 4, 50, nil))
	for name, want := range map[string][5]int{
		"fcfs":         {0, 100, 200, 220, 220},
		"easy":         {0, 100, 253, 3, 100}, // d takes a CPU that b does not need, and delays c
		"conservative": {0, 100, 200, 220, 4},
		"edf":          {0, 120, 100, 120, 4},
		"sjf":          {0, 120, 100, 120, 4},
		"random":       {0, 100, 200, 220, 220},
	} {
		for i, fate := range replay(t, s, name).Fates {
			if fate.Start != at(want[i]) {
				t.Errorf("%s starts %s at %v s, want %d", name, s.Workload.Rows[i].ID, fate.Start.Seconds(), want[i])
			}
		}
	}
}

func TestScores(t *testing.T) {
	a, b := host("a", 1, 1), host("b", 1, 0.5)
	a.Price, b.Price = 36, 3.6
	s := scenario([]model.SiteSpec{a, b}, due(row("j", 0, 100, nil), 200), due(row("k", 300, 100, nil), 400), wide(row("l", 300, 1, nil), 2))
	s.Outages = []workload.Outage{{Site: "a", Start: at(40), End: at(300)}}
	// j is lost on a at 40 and runs on b from 70 to 270; k runs on a from 300 to 400.
	got := replay(t, s, "fcfs").Scores()
	for name, pair := range map[string][2]float64{
		"jobs": {float64(got.Jobs), 2}, "skipped": {float64(got.Skipped), 1}, "makespan": {got.Makespan, 400},
		"turnaround": {got.MeanTurnaround, 185}, "slowdown": {got.MeanBoundedSlowdown, 1.85}, "missed": {got.Missed, 0.5},
		"utilization": {got.Utilization, 340.0 / 540}, "balance": {got.Balance, 340.0 * 340 / (2 * (140*140 + 200*200))},
		"cost": {got.Cost, 1.4 + 0.2}, "wasted work": {got.WastedWork, 40},
		"fragmentation": {got.Fragmentation, (1 - (70.0*70+130*130)/(200*200)) / 2},
	} {
		if diff := pair[0] - pair[1]; diff < -1e-9 || diff > 1e-9 {
			t.Errorf("%s is %v, want %v", name, pair[0], pair[1])
		}
	}
}
