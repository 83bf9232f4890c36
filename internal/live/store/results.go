package store

import (
	"context"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Result is what a job was told at submission, and how it has turned out.
type Result struct {
	Promised bool
	Deadline model.Time // the one that the verdict was about
	SafeBy   model.Time
	Moved    bool       // its deadline is now another
	From     model.Time // when it could first have started
	State    model.JobState
	Finished model.Time // has a meaning once it is over
	HitLimit bool       // it failed, and a hard limit killed one of its failed tasks or kept it from starting
}

const resultColumns = `verdict ->> 'promised', deadline, verdict ->> 'safe_by', spec ->> 'deadline' <> deadline,
	max(submitted, min(ifnull(spec ->> 'not_before', 0), started)), state, finished, ` + hitLimit

// hitLimit looks at the last attempt of each failed task. A pipeline's steps have the ids that follow its own.
const hitLimit = `CASE WHEN state = 'failed' THEN EXISTS (
	SELECT 1 FROM tasks t JOIN attempts a ON a.job = t.job AND a.task = t.number AND a.try = t.tries
	WHERE t.job BETWEEN jobs.id AND jobs.id + ifnull(jobs.spec ->> 'steps', 0) AND t.state = 'failed' AND a.hit_limit
	) ELSE FALSE END`

// Results returns the result of every job but steps, whose pipelines answer for them.
// Those that gc has removed are among them. It reads no task.
func (s *Store) Results(ctx context.Context) ([]Result, error) {
	scan := func(row scanner) (r Result, err error) {
		err = row.Scan(&r.Promised, &r.Deadline, &r.SafeBy, &r.Moved, &r.From, &r.State, &r.Finished, &r.HitLimit)
		return r, err
	}
	return all(ctx, s.db, scan, "SELECT "+resultColumns+` FROM jobs JOIN submissions ON job = id WHERE spec ->> 'pipeline' IS NULL
		UNION ALL SELECT promised, deadline, safe_by, moved, since, state, finished, hit_limit FROM stubs WHERE NOT step`)
}
