package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/kept"
	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/refusal"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

const (
	// keptPatience is how long a list waits to learn what attempts that have just ended left behind.
	// A longer wait would less often give a list that is incomplete.
	keptPatience = 5 * time.Second
	// fetchPatience is how long a site has for each answer during a fetch. It must allow for a slow line.
	fetchPatience = time.Minute
)

// KeptList is the files that a job's attempts have left at their sites.
type KeptList struct {
	Attempts []KeptAttempt // by job and task, and then oldest first
	Pending  bool          // some attempts have ended whose files are not listed yet
}

// KeptAttempt is an attempt, with the files that it has left.
type KeptAttempt struct {
	Attempt
	Folder kept.Folder
}

// Kept lists what the attempts of a job, of its steps or of one task have left at their sites.
func (q *Queries) Kept(ctx context.Context, ref spec.Ref) (KeptList, error) {
	job, err := q.findWithSweep(ctx, ref)
	if err != nil {
		return KeptList{}, err
	}
	owners, err := q.withSteps(ctx, job.Job)
	if err != nil {
		return KeptList{}, err
	}
	index := q.Link.Kept()
	brief, cancel := context.WithTimeout(ctx, keptPatience)
	defer cancel()
	list := KeptList{Pending: !index.Await(brief, owners)}

	var stored []store.Attempt
	folders := map[model.AttemptID]kept.Folder{}
	for _, folder := range index.Select(func(f kept.Folder) bool { return (f.Job == 0 || owners[f.Job]) && time.Now().Before(f.Until()) }) {
		attempt, err := q.Store.Attempt(ctx, folder.Attempt)
		switch {
		case errors.Is(err, store.ErrNotFound):
		case err != nil:
			return KeptList{}, err
		case owners[attempt.Job] && (ref.Task == 0 || attempt.Task == ref.Task):
			stored = append(stored, attempt)
			folders[attempt.ID] = folder
		}
	}
	slices.SortFunc(stored, func(a, b store.Attempt) int {
		return cmp.Or(cmp.Compare(a.Job, b.Job), cmp.Compare(a.Task, b.Task), cmp.Compare(a.ID, b.ID))
	})
	attempts, err := q.viewAttempts(ctx, job, stored)
	for _, attempt := range attempts {
		list.Attempts = append(list.Attempts, KeptAttempt{attempt, folders[attempt.ID]})
	}
	return list, err
}

// withSteps returns the id of a job, and those of its steps.
func (q *Queries) withSteps(ctx context.Context, job store.Job) (map[model.JobID]bool, error) {
	ids := map[model.JobID]bool{job.ID: true}
	if !job.IsPipeline() {
		return ids, nil
	}
	steps, err := q.Store.Steps(ctx, job.Job, 0)
	for _, step := range steps {
		ids[step.ID] = true
	}
	return ids, err
}

// TarWriter writes a tar archive, once.
type TarWriter func(to io.Writer) error

// Fetch reaches the files that an attempt has left. The caller must call the
// writer that it returns, which copies them for as long as ctx lasts.
func (q *Queries) Fetch(ctx context.Context, id model.AttemptID) (TarWriter, error) {
	index := q.Link.Kept()
	folder, ok := index.Get(id)
	switch {
	case !ok:
		return nil, refusal.NotFound("no files of the attempt with the id %d are kept", id)
	case folder.Trouble != "":
		return nil, refusal.NotFound("its files are lost: %s", folder.Trouble)
	case folder.Archived:
		file, err := index.OpenArchive(folder)
		if err != nil {
			return nil, err
		}
		return func(to io.Writer) error {
			_, err := io.Copy(to, file)
			return errors.Join(err, file.Close())
		}, nil
	default:
		return q.fetchFromSite(ctx, folder)
	}
}

func (q *Queries) fetchFromSite(ctx context.Context, folder kept.Folder) (TarWriter, error) {
	at, err := loop.Read(ctx, q.Loop, func() (driver.Driver, error) { return q.Sites.ReachableDriver(folder.Site) })
	if err != nil {
		return nil, err
	}
	line := func(ctx context.Context, request files.Request) (files.Answer, error) {
		ctx, cancel := context.WithTimeout(ctx, fetchPatience)
		defer cancel()
		return at.Files(ctx, request)
	}
	transfer := files.NewTransfer(func(float64) {}) // The reader's pace says nothing of the site's bandwidth.
	archive, err := transfer.OpenArchive(ctx, &files.AttemptFiles{Worker: folder.Worker, Attempt: folder.Attempt, Call: line})
	if errors.Is(err, files.ErrLost) {
		return nil, refusal.NotFound("its files have been removed from site %s", folder.Site)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read its files at site %s: %w", folder.Site, err)
	}
	return func(to io.Writer) error {
		err := archive.WriteTar(ctx, to)
		if err != nil && ctx.Err() == nil {
			q.Log.Warn("a fetch was cut off", "site", folder.Site, "attempt", folder.Attempt, "error", err)
		}
		return err
	}, nil
}
