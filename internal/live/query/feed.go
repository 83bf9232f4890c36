package query

import (
	"context"
	"sync"

	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Changes is what has changed since a Feed was last read.
type Changes struct {
	Jobs  map[model.JobID]model.JobState // with the state that each is in now
	Sites map[model.SiteName]bool
}

func noChanges() Changes {
	return Changes{Jobs: map[model.JobID]model.JobState{}, Sites: map[model.SiteName]bool{}}
}

// Feed gathers committed changes for one reader. They merge while it does not
// read, so a slow reader misses nothing and holds nobody up.
type Feed struct {
	feeds   *feeds
	stopped <-chan struct{}
	ready   chan struct{} // holds a value while there are unread changes
	unread  Changes
}

type feeds struct {
	mu   sync.Mutex
	open map[*Feed]bool
}

// Follow returns a feed of the changes from now until ctx ends.
func (q *Queries) Follow(ctx context.Context) *Feed {
	feed := &Feed{feeds: &q.feeds, stopped: q.Running.Done(), ready: make(chan struct{}, 1), unread: noChanges()}
	q.feeds.mu.Lock()
	defer q.feeds.mu.Unlock()
	q.feeds.open[feed] = true
	context.AfterFunc(ctx, func() {
		q.feeds.mu.Lock()
		defer q.feeds.mu.Unlock()
		delete(q.feeds.open, feed)
	})
	return feed
}

// Next waits for changes.
func (f *Feed) Next(ctx context.Context) (Changes, error) {
	select {
	case <-f.ready:
	case <-f.stopped:
		return Changes{}, loop.ErrStopped
	case <-ctx.Done():
		return Changes{}, ctx.Err()
	}
	f.feeds.mu.Lock()
	defer f.feeds.mu.Unlock()
	select {
	case <-f.ready: // This signal is for changes that are taken now.
	default:
	}
	changes := f.unread
	f.unread = noChanges()
	return changes, nil
}

func (fs *feeds) publish(events []model.Event) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for feed := range fs.open {
		for _, event := range events {
			if event.Job != nil && event.Kind != model.JobRefused {
				feed.unread.Jobs[event.Job.ID] = event.Job.State
			}
			if event.Kind == model.SiteChanged {
				feed.unread.Sites[event.Site.Name] = true
			}
		}
		if len(feed.unread.Jobs)+len(feed.unread.Sites) > 0 && len(feed.ready) == 0 {
			feed.ready <- struct{}{}
		}
	}
}
