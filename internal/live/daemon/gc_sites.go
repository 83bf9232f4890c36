package daemon

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// sweepPatience is how long a site has to be swept.
const sweepPatience = 2 * time.Minute

// SweptSite is what gc removed at a site.
type SweptSite struct {
	Name model.SiteName
	files.Freed
	Trouble error // why something may be left
}

// sweepSites sweeps the hosts side by side. The sites of one may share folders, so they take turns.
func (c *collector) sweepSites(ctx context.Context) error {
	if c.Ages.Remote == nil {
		return nil
	}
	sites, err := read(ctx, c.Daemon, c.sitesToSweep)
	if err != nil {
		return err
	}
	workers, last, err := c.store.Workers(ctx)
	if err != nil {
		return err
	}
	byHost, busy := map[string][]int{}, map[string]bool{}
	for i, s := range sites {
		byHost[s.entry.Host] = append(byHost[s.entry.Host], i)
		busy[s.entry.Host] = busy[s.entry.Host] || slices.Contains(slices.Collect(maps.Values(workers)), s.entry.Name)
	}
	var hosts sync.WaitGroup
	for host, places := range byHost {
		sweeping := files.Cleanup{
			Age: time.Duration(*c.Ages.Remote) * time.Millisecond, DryRun: c.dryRun,
			Live: slices.Collect(maps.Keys(workers)), Last: last, Idle: !busy[host],
		}
		hosts.Go(func() {
			for _, i := range places {
				if swept := &c.Collected.Sites[i]; swept.Trouble == nil {
					swept.Freed, swept.Trouble = c.sweepSite(ctx, sites[i].driver, sweeping)
				}
			}
		})
	}
	hosts.Wait()
	return c.removeArchives()
}

// sitesToSweep also begins their entries in the result. A pod takes its files with it, and needs no sweeping.
func (c *collector) sitesToSweep() (sites []site, _ error) {
	c.Collected.Sites = nil
	for _, siteSpec := range c.setup.specs {
		if s := c.setup.sites[siteSpec.Name]; !s.entry.Traits.Ephemeral {
			swept := SweptSite{Name: siteSpec.Name}
			if s.contact != nil && !errors.Is(s.contact.Trouble, errConnecting) {
				swept.Trouble = s.contact.Trouble
			}
			sites, c.Collected.Sites = append(sites, s), append(c.Collected.Sites, swept)
		}
	}
	return sites, nil
}

func (c *collector) sweepSite(ctx context.Context, at driver.Driver, sweeping files.Cleanup) (files.Freed, error) {
	ctx, cancel := context.WithTimeout(ctx, sweepPatience)
	defer cancel()
	if _, err := at.Capacity(ctx); err != nil { // Files would wait for a site that is out of reach
		return files.Freed{}, err
	}
	answer, err := askDepot(ctx, at, files.Request{Op: files.Clean, Cleanup: sweeping})
	err = errors.Join(err, c.link.Kept().Remove(answer.Attempts))
	for _, stray := range answer.Strays {
		// One that still runs is left to end by itself.
		statuses, trouble := at.Observe(ctx, []model.WorkerID{stray.Worker})
		gone := statuses[stray.Worker].State == driver.Gone
		if gone && !sweeping.DryRun {
			if trouble = at.Release(ctx, stray.Worker); trouble == nil {
				_, trouble = askDepot(ctx, at, files.Request{Op: files.Remove, Worker: stray.Worker})
			}
		}
		if err = errors.Join(err, trouble); gone && trouble == nil {
			answer.Freed.Items, answer.Freed.Bytes = answer.Freed.Items+1, answer.Freed.Bytes+stray.Bytes
		}
	}
	return answer.Freed, err
}

func askDepot(ctx context.Context, at driver.Driver, request files.Request) (files.Answer, error) {
	answer, err := at.Files(ctx, request)
	if err == nil && answer.Error != "" {
		err = errors.New(answer.Error)
	}
	return answer, err
}
