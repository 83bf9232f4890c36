package daemon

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
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

const (
	// keptPatience is how long a list waits to learn what attempts that have just ended left behind.
	keptPatience = 5 * time.Second
	// fetchPatience is how long a site has for each answer during a fetch.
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
func (d *Daemon) Kept(ctx context.Context, ref spec.Ref) (KeptList, error) {
	job, sweep, err := d.findSweep(ctx, ref)
	if err != nil {
		return KeptList{}, err
	}
	owners, err := d.withSteps(ctx, job)
	if err != nil {
		return KeptList{}, d.storeError(err)
	}
	index := d.link.Kept()
	brief, cancel := context.WithTimeout(ctx, keptPatience)
	defer cancel()
	list := KeptList{Pending: !index.Await(brief, owners)}

	var stored []store.Attempt
	folders := map[model.AttemptID]kept.Folder{}
	for _, folder := range index.Select(func(f kept.Folder) bool { return (f.Job == 0 || owners[f.Job]) && time.Now().Before(f.Until()) }) {
		attempt, err := d.store.Attempt(ctx, folder.Attempt)
		switch {
		case errors.Is(err, store.ErrNotFound):
		case err != nil:
			return KeptList{}, d.storeError(err)
		case owners[attempt.Job] && (ref.Task == 0 || attempt.Task == ref.Task):
			stored = append(stored, attempt)
			folders[attempt.ID] = folder
		}
	}
	slices.SortFunc(stored, func(a, b store.Attempt) int {
		return cmp.Or(cmp.Compare(a.Job, b.Job), cmp.Compare(a.Task, b.Task), cmp.Compare(a.ID, b.ID))
	})
	attempts, err := d.attemptViews(ctx, job, sweep, stored)
	for _, attempt := range attempts {
		list.Attempts = append(list.Attempts, KeptAttempt{attempt, folders[attempt.ID]})
	}
	return list, err
}

// withSteps returns the id of a job, and those of its steps.
func (d *Daemon) withSteps(ctx context.Context, job store.Job) (map[model.JobID]bool, error) {
	ids := map[model.JobID]bool{job.ID: true}
	if !job.IsPipeline() {
		return ids, nil
	}
	steps, err := d.store.Steps(ctx, job.Job, 0)
	for _, step := range steps {
		ids[step.ID] = true
	}
	return ids, err
}

// TarWriter writes a tar archive, once.
type TarWriter func(to io.Writer) error

// Fetch reaches the files that an attempt has left. The caller must call the
// writer that it returns, which copies them for as long as ctx lasts.
func (d *Daemon) Fetch(ctx context.Context, id model.AttemptID) (TarWriter, error) {
	index := d.link.Kept()
	folder, ok := index.Get(id)
	switch {
	case !ok:
		return nil, refuse(ErrNotFound, "no files of the attempt with the id %d are kept", id)
	case folder.Trouble != "":
		return nil, refuse(ErrNotFound, "its files are lost: %s", folder.Trouble)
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
		return d.fetchFromSite(ctx, folder)
	}
}

func (d *Daemon) fetchFromSite(ctx context.Context, folder kept.Folder) (TarWriter, error) {
	at, err := read(ctx, d, func() (driver.Driver, error) { return d.reachableDriver(folder.Site) })
	if err != nil {
		return nil, err
	}
	line := func(ctx context.Context, request files.Request) (files.Answer, error) {
		ctx, cancel := context.WithTimeout(ctx, fetchPatience)
		defer cancel()
		return at.Files(ctx, request)
	}
	courier := files.NewTransfer(func(float64) {}) // the reader's pace says nothing of the site's bandwidth
	archive, err := courier.OpenArchive(ctx, &files.Trip{Worker: folder.Worker, Attempt: folder.Attempt, Line: line})
	if errors.Is(err, files.ErrLost) {
		return nil, refuse(ErrNotFound, "its files have been removed from site %s", folder.Site)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read its files at site %s: %w", folder.Site, err)
	}
	return func(to io.Writer) error {
		err := archive.WriteTar(ctx, to)
		if err != nil && ctx.Err() == nil {
			d.config.Log.Warn("a fetch was cut off", "site", folder.Site, "attempt", folder.Attempt, "error", err)
		}
		return err
	}, nil
}

func (d *Daemon) reachableDriver(name model.SiteName) (driver.Driver, error) {
	s, known := d.setup.sites[name]
	if !known || s.driver == nil {
		return nil, refuse(ErrConflict, "its files are at site %s, which is no longer in sites.toml; add it again", name)
	}
	if s.contact != nil && s.contact.Trouble != nil && !errors.Is(s.contact.Trouble, errConnecting) {
		return nil, refuse(ErrConflict, "its files are at site %s, which is out of reach: %v", name, s.contact.Trouble)
	}
	return s.driver, nil
}

// blockedCopy words what the outputs of a job's tasks, or of its steps', wait for at home, if anything.
func (d *Daemon) blockedCopy(job model.JobID) string {
	for _, blocked := range d.link.BlockedCopies() {
		if owner := d.core.Job(blocked.Job); owner != nil && (owner.ID == job || owner.Pipeline == job) {
			return fmt.Sprintf("task %d.%d has run, and its outputs wait at site %s: %s", blocked.Job, blocked.Task, blocked.Site, blocked.Cause)
		}
	}
	return ""
}
