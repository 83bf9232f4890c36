package core_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/catalog"
)

func (s *scenario) printHealth() {
	for _, site := range s.core.Sites() {
		if site.Record.Health.Strikes == 0 && len(site.Record.Nodes) == 0 {
			s.printf("%s is clear", site.Name)
		}
		for _, h := range append([]model.Health{site.Record.Health}, site.Record.Nodes...) {
			if place := strings.TrimSpace(fmt.Sprint(site.Name, " ", h.Node)); h.Benched() {
				s.printf("%s is benched with %d strikes, until a probe at %s", place, h.Strikes, clock(h.Bench.Probe))
			} else if h.Strikes > 0 {
				s.printf("%s has %d strikes", place, h.Strikes)
			}
		}
	}
}

var (
	threeSites = []string{"site a cpus=2 speed=2", "site b cpus=2", "site c cpus=1"}
	eightSites = append([]string{"site d", "site e", "site f", "site g", "site h"}, threeSites...)
)

// sweep plays a job under every policy. An attempt fails at once if fails says so, and otherwise takes five seconds.
func sweep(t *testing.T, sites []string, options string, fails func(*model.Attempt) bool, check func(t *testing.T, s *scenario, failures int)) {
	t.Helper()
	for _, named := range catalog.All() {
		t.Run(fmt.Sprint(named.Name, "/", len(sites), " sites/", options), func(t *testing.T) {
			s := newScenario(t, named.Name, false)
			s.t = t
			for _, line := range append(slices.Clone(sites), "submit takes=5s by=10h "+options) {
				s.play(strings.Fields(line))
			}
			job, failures := s.jobs[0], 0
			for second := 1; second < 5000 && !job.State.Over(); second++ {
				s.play([]string{"at", fmt.Sprint(second, "s")})
				for _, a := range slices.Clone(job.Attempts) {
					if fails(a) {
						failures++
						s.step(core.Ended{Attempt: a.ID, Start: a.Start, End: s.now, Outcome: model.Failed})
					} else if s.now.Sub(a.Start) >= 5*model.Second {
						s.step(core.Ended{Attempt: a.ID, Start: a.Start, End: s.now, Outcome: model.Done})
					}
				}
			}
			check(t, s, failures)
		})
	}
}

func benched(s *scenario) (names []model.SiteName) {
	for _, site := range s.core.Sites() {
		if site.Record.Health.Benched() {
			names = append(names, site.Name)
		}
	}
	return names
}

// Every policy must find another site for a task that avoids one, whatever it had booked.
func TestBadHostFailsNoTask(t *testing.T) {
	for _, tasks := range []int{1, 5, 30, 200} {
		sweep(t, threeSites, fmt.Sprint("tasks=", tasks), func(a *model.Attempt) bool { return a.Site().Name == "a" }, func(t *testing.T, s *scenario, failures int) {
			t.Helper()
			if job := s.jobs[0]; job.State != model.JobDone || failures > 12 {
				t.Errorf("the job is %s after %d failures: %+v", job.State, failures, job.Counts())
			}
			if got := benched(s); slices.Equal(got, []model.SiteName{"a"}) != (failures >= 3) {
				t.Errorf("%v are benched after %d failures", got, failures)
			}
		})
	}
}

func wantDone(t *testing.T, s *scenario, failures int) {
	t.Helper()
	if job := s.jobs[0]; job.State != model.JobDone || failures == 0 {
		t.Errorf("the job is %s after %d failures: %+v", job.State, failures, job.Counts())
	}
}

func TestOneSoundSiteIsEnough(t *testing.T) {
	fails := func(a *model.Attempt) bool { return a.Site().Name != "c" }
	for _, options := range []string{"tasks=12", "tasks=100 max-fails=1"} {
		sweep(t, threeSites, options, fails, wantDone)
		sweep(t, eightSites, options, fails, wantDone)
	}
}

func TestHostsThatBreakInMidSweepFailNoTask(t *testing.T) {
	for _, doneBefore := range []int{10, 45} {
		fails := func(a *model.Attempt) bool { return a.Site().Name != "c" && a.Job.Done >= doneBefore }
		sweep(t, threeSites, "tasks=60 max-fails=1", fails, wantDone)
		sweep(t, eightSites, "tasks=60", fails, wantDone)
	}
}

func TestBadTasksBenchNothing(t *testing.T) {
	for _, c := range []struct {
		sites                      []string
		tasks, every, mostFailures int
	}{
		{threeSites, 30, 30, 3},
		{threeSites, 30, 2, 3 * 15},
		{threeSites, 30, 1, 2 * 30},
		{eightSites, 200, 1, 2*200 + 50},
	} {
		fails := func(a *model.Attempt) bool { return int(a.Task.Number)%c.every == 0 }
		sweep(t, c.sites, fmt.Sprint("tasks=", c.tasks), fails, func(t *testing.T, s *scenario, failures int) {
			t.Helper()
			job, bad := s.jobs[0], c.tasks/c.every
			if job.State != model.JobFailed || job.Failed != bad || failures > c.mostFailures || benched(s) != nil {
				t.Errorf("the job is %s after %d failures, and %v are benched: %+v", job.State, failures, benched(s), job.Counts())
			}
		})
	}
}

// The sweep looks all bad at first, which must not leave its good tasks to a broken site.
func TestBadTasksAndABadHostFailOnlyTheBadTasks(t *testing.T) {
	const bad = 8
	firstTasks := map[*model.Job][]model.TaskNumber{} // in the order of their first runs, which is shuffled
	fails := func(a *model.Attempt) bool {
		if first := firstTasks[a.Job]; len(first) < bad && !slices.Contains(first, a.Task.Number) {
			firstTasks[a.Job] = append(first, a.Task.Number)
		}
		return a.Site().Name == "a" || slices.Contains(firstTasks[a.Job], a.Task.Number)
	}
	sweep(t, threeSites, "tasks=60", fails, func(t *testing.T, s *scenario, _ int) {
		t.Helper()
		if job := s.jobs[0]; job.Failed != bad || job.Done != job.Tasks-bad {
			t.Errorf("the job has %+v", job.Counts())
		}
	})
}
