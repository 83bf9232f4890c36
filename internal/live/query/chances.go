package query

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// These trade the detail in the chart of a job's chance against the loop's time and the store's size.
const (
	// The pause between two samples of a job is its age or the time that it has left, whichever
	// is less, divided by sampleDivisor. So even a job of a year gets under a thousand samples.
	sampleDivisor       = 30
	shortestSamplePause = 2 * model.Second
	// Each sample costs a forecast, so a round of them is small and seldom.
	roundPause      = model.Second
	samplesPerRound = 8
	// leastChange is how far a chance must have moved to be stored again.
	leastChange = 0.005
)

// sampling is how far the sampling of one job's chance has got.
type sampling struct {
	next       model.Time
	deadline   model.Time // the one that the last sample was for; a new one is sampled at once
	lastStored *float64
}

// Chances returns how a job's chance has moved since its verdict, oldest first.
func (q *Queries) Chances(ctx context.Context, job model.JobID) ([]store.ChanceSample, error) {
	return q.Store.ChanceSamples(ctx, job)
}

// SampleChances adds to the coming commit the chances that have moved.
// It uses the turns that happen anyway, and never wakes the loop.
func (q *Queries) SampleChances() {
	now := q.Loop.Now()
	if now >= q.lastSampled && now.Sub(q.lastSampled) < roundPause {
		return
	}
	q.lastSampled = now
	var due []*model.Job
	for job := range q.Loop.Core().Jobs() {
		s := &q.track(job.ID).sampling
		if job.Deadline != s.deadline {
			s.deadline = job.Deadline
			s.next = job.Submitted.Add(shortestSamplePause)
		}
		if s.next <= now && job.Deadline != model.Never && job.Ending == "" {
			due = append(due, job)
		}
	}
	slices.SortStableFunc(due, func(a, b *model.Job) int {
		return cmp.Compare(q.tracked[a.ID].sampling.next, q.tracked[b.ID].sampling.next)
	})
	for _, job := range due[:min(len(due), samplesPerRound)] {
		q.sampleChance(job, now)
	}
}

func (q *Queries) sampleChance(job *model.Job, now model.Time) {
	s := &q.tracked[job.ID].sampling
	s.next = now.Add(max(min(now.Sub(job.Submitted), job.Deadline.Sub(now))/sampleDivisor, shortestSamplePause))
	if now > job.Deadline {
		s.next = model.Never
	}
	chance := q.Loop.Core().Outlook(now, job.ID).Chance
	if chance == nil || s.lastStored != nil && math.Abs(*chance-*s.lastStored) < leastChange {
		return
	}
	s.lastStored = new(*chance)
	batch := q.Loop.Batch()
	batch.ChanceSamples = append(batch.ChanceSamples, store.ChanceSample{Job: job.ID, At: now, Chance: *chance})
}
