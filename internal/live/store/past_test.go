package store

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

func pastStore(t *testing.T) (*Store, func(Batch)) {
	s, err := OpenUnsynced(t.Context(), filepath.Join(t.TempDir(), "duly.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s, func(batch Batch) {
		if err := s.Commit(batch); err != nil {
			t.Fatal(err)
		}
	}
}

func TestPastRunsAreAsManyAsTheWindowHasPoints(t *testing.T) {
	s, commit := pastStore(t)
	job := &model.Job{ID: 1, JobSpec: model.JobSpec{Needs: model.Resources{CPUs: 2}}, State: model.JobRunning}
	worker := &model.Worker{Site: &model.Site{SiteSpec: model.SiteSpec{Name: "lab"}}}
	batch := Batch{Accepted: []Accepted{{Job: job, Submission: Submission{Name: "sweep", Command: []string{"true"}}}}}
	for i := range 600 { // three at a time, each for 10 ms
		start := model.Time(i/3*10 + 5)
		a := &model.Attempt{ID: model.AttemptID(i + 1), Job: job, Task: &model.Task{}, Worker: worker, Outcome: model.Done, Start: start, End: start + 10}
		batch.Events = append(batch.Events, model.Event{Job: job, Attempt: a})
	}
	commit(batch)
	runs, err := s.PastRuns(t.Context(), Window{From: 500, To: 1400, Grain: 100}, 100)
	if err != nil || len(runs) != 10 {
		t.Fatalf("got %d runs, want one for each of 10 points: %v", len(runs), err)
	}
	if got := runs[0]; got.Start != 1395 || got.End != 1405 || got.Attempts != 3 || got.Held.CPUs != 6 || got.Name != "sweep" {
		t.Errorf("the latest is %+v", got)
	}
}

func TestAnOutageLastsFromSilenceUntilTheSiteIsUp(t *testing.T) {
	s, commit := pastStore(t)
	for i, state := range []model.SiteState{model.SiteUp, model.SiteSilent, model.SiteDown, model.SiteUp, model.SiteUp, model.SiteDown} {
		site := &model.Site{SiteSpec: model.SiteSpec{Name: "lab"}, State: state, Since: model.Time(10 * i)}
		commit(Batch{Events: []model.Event{{Kind: model.SiteChanged, Site: site}}})
	}
	for from, want := range map[model.Time][]Outage{0: {{"lab", 10, 30}, {"lab", 50, model.Never}}, 30: {{"lab", 50, model.Never}}} {
		if got, err := s.Outages(t.Context(), Window{From: from, To: 100}); err != nil || !slices.Equal(got, want) {
			t.Errorf("the outages from %d are %v, want %v: %v", from, got, want, err)
		}
	}
}
