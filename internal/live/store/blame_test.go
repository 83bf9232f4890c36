package store

import (
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// storeWithTasks returns a store with one unfinished job, which has these tasks.
func storeWithTasks(t *testing.T, tasks ...*model.Task) *Store {
	s := mustOpen(t, newPath(t))
	job := &model.Job{ID: 1, JobSpec: model.JobSpec{Tasks: 9}, State: model.JobWaiting, Drawn: len(tasks)}
	batch := accept(job, Submission{})
	for _, task := range tasks {
		batch.Events = append(batch.Events, model.Event{Kind: model.TaskChanged, Job: job, Task: task})
	}
	check(t, s.Commit(batch))
	return s
}

func TestBlameOutlastsARestart(t *testing.T) {
	failures := []model.Failure{{Place: model.Place{Site: "a"}, Times: 1, After: 2}, {Place: model.Place{Site: "hpc", Node: "n1"}, Times: 3, After: 4}}
	waiting := &model.Task{Number: 1, State: model.TaskWaiting, Blame: model.Blame{Failures: failures, OwedRerun: true, RepeatReruns: 1, Crashes: 2}}
	presumed := &model.Task{Number: 2, State: model.TaskFailed, Fails: 1, Blame: model.Blame{Failures: failures, PresumedBad: true}}
	bad := &model.Task{Number: 3, State: model.TaskFailed, Fails: 1, Blame: model.Blame{Failures: failures}}

	got, err := storeWithTasks(t, waiting, presumed, bad).Load(t.Context())
	check(t, err)
	equal(t, got.Jobs[0].Requeued, []*model.Task{waiting})
	equal(t, got.Jobs[0].PresumedBad, []*model.Task{presumed})
}

func TestAFreeRerunThatWasOwedOutlastsTheUpgrade(t *testing.T) {
	s := storeWithTasks(t, &model.Task{Number: 1, State: model.TaskWaiting})
	_, err := s.db.ExecContext(t.Context(), "UPDATE tasks SET blame = ?",
		`{"failed_at":{"site":"hpc","node":"n1"},"avoids":{"site":"hpc"},"excused":true,"pardons":2}`)
	check(t, err)
	script, err := migrationFiles.ReadFile("migrations/015_failures.sql")
	check(t, err)
	check(t, upgrade(t.Context(), s.db, 14, script))

	got, err := s.Load(t.Context())
	check(t, err)
	failure := model.Failure{Place: model.Place{Site: "hpc", Node: "n1"}, Times: 1}
	equal(t, got.Jobs[0].Requeued[0].Blame, model.Blame{Failures: []model.Failure{failure}, OwedRerun: true, RepeatReruns: 2})
}
