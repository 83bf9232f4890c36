package gc

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/kept"
	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/sites"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// siteTimeout bounds the cleaning of one site. More would let large sites finish in
// one collection, but a site that hangs would keep the user waiting for longer.
const siteTimeout = 2 * time.Minute

// SiteResult is what a collection removed at one site.
type SiteResult struct {
	Name model.SiteName
	files.Freed
	Trouble error // says why something may be left
}

// cleanSites cleans the hosts side by side. The sites of one host may share folders, so they take turns.
func (c *collection) cleanSites(ctx context.Context) error {
	if c.Ages.Remote == nil {
		return nil
	}
	var targets []sites.Opened // Each has the entry of c.Sites with the same index.
	err := c.deps.Loop.Do(ctx, loop.Request{Answer: func() error {
		for _, inForce := range c.deps.Sites.Specs() {
			site := c.deps.Sites.Get(inForce.Name)
			if !site.Entry.Traits.Ephemeral { // A pod takes its files with it.
				targets = append(targets, site)
				c.Sites = append(c.Sites, SiteResult{Name: inForce.Name, Trouble: site.Unreachable()})
			}
		}
		return nil
	}})
	if err != nil {
		return err
	}
	workers, lastWorker, err := c.deps.Store.Workers(ctx)
	if err != nil {
		return err
	}
	sitesWithWorkers := slices.Collect(maps.Values(workers))
	byHost, busy := map[string][]int{}, map[string]bool{}
	for i, site := range targets {
		host := site.Entry.Host
		byHost[host] = append(byHost[host], i)
		busy[host] = busy[host] || slices.Contains(sitesWithWorkers, site.Entry.Name)
	}
	var hosts sync.WaitGroup
	for host, indexes := range byHost {
		cleanup := files.Cleanup{
			Age: duration(*c.Ages.Remote), DryRun: c.dryRun,
			Live: slices.Collect(maps.Keys(workers)), Last: lastWorker, Idle: !busy[host],
		}
		hosts.Go(func() {
			for _, i := range indexes {
				if result := &c.Sites[i]; result.Trouble == nil {
					result.Freed, result.Trouble = c.cleanSite(ctx, targets[i].Driver, cleanup)
				}
			}
		})
	}
	hosts.Wait()
	return c.removeArchives()
}

func (c *collection) cleanSite(ctx context.Context, site driver.Driver, cleanup files.Cleanup) (files.Freed, error) {
	ctx, cancel := context.WithTimeout(ctx, siteTimeout)
	defer cancel()
	// Capacity fails at once for a site that is out of reach, where Files would wait.
	if _, err := site.Capacity(ctx); err != nil {
		return files.Freed{}, err
	}
	answer, err := requestFiles(ctx, site, files.Request{Op: files.Clean, Cleanup: cleanup})
	err = errors.Join(err, c.deps.Kept().Remove(answer.Attempts))
	freed := answer.Freed
	for _, stray := range answer.Strays {
		removed, strayErr := c.removeStrayWorker(ctx, site, stray.Worker)
		err = errors.Join(err, strayErr)
		if removed && strayErr == nil {
			freed.Items++
			freed.Bytes += stray.Bytes
		}
	}
	return freed, err
}

// removeStrayWorker removes the files of a worker that the store does not know. One that still runs is left to end by itself.
func (c *collection) removeStrayWorker(ctx context.Context, site driver.Driver, worker model.WorkerID) (removed bool, err error) {
	statuses, err := site.Observe(ctx, []model.WorkerID{worker})
	gone := statuses[worker].State == driver.Gone
	if !gone || c.dryRun {
		return gone, err
	}
	if err := site.Release(ctx, worker); err != nil {
		return false, err
	}
	_, err = requestFiles(ctx, site, files.Request{Op: files.Remove, Worker: worker})
	return true, err
}

func requestFiles(ctx context.Context, site driver.Driver, request files.Request) (files.Answer, error) {
	answer, err := site.Files(ctx, request)
	if err == nil && answer.Error != "" {
		err = errors.New(answer.Error)
	}
	return answer, err
}

// removeArchives removes the old files that were copied into the state folder
// from sites that cannot keep them, and counts them for those sites.
func (c *collection) removeArchives() error {
	isOld := func(f kept.Folder) bool {
		return f.Archived && f.Trouble == "" && time.Since(f.Since) >= duration(*c.Ages.Remote)
	}
	var old []model.AttemptID
	bySite := map[model.SiteName]files.Freed{}
	for _, folder := range c.deps.Kept().Select(isOld) {
		old = append(old, folder.Attempt)
		freed := bySite[folder.Site]
		bySite[folder.Site] = files.Freed{Items: freed.Items + 1, Bytes: freed.Bytes + folder.Usage.Bytes}
	}
	for _, name := range slices.Sorted(maps.Keys(bySite)) {
		c.Sites = append(c.Sites, SiteResult{Name: name, Freed: bySite[name]})
	}
	if c.dryRun {
		return nil
	}
	return c.deps.Kept().Remove(old)
}
