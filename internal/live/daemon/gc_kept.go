package daemon

import (
	"maps"
	"slices"
	"time"

	"github.com/duly-scheduler/duly/internal/live/kept"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// removeArchives removes the old files that were copied into the state folder
// from sites that cannot keep them, and counts them for those sites.
func (c *collector) removeArchives() error {
	age := time.Duration(*c.Ages.Remote) * time.Millisecond
	index := c.link.Kept()
	var old []model.AttemptID
	sites := map[model.SiteName]SweptSite{}
	for _, folder := range index.Select(func(f kept.Folder) bool { return f.Archived && f.Trouble == "" && time.Since(f.Since) >= age }) {
		old = append(old, folder.Attempt)
		swept := sites[folder.Site]
		swept.Name = folder.Site
		swept.Items++
		swept.Bytes += folder.Usage.Bytes
		sites[folder.Site] = swept
	}
	for _, name := range slices.Sorted(maps.Keys(sites)) {
		c.Collected.Sites = append(c.Collected.Sites, sites[name])
	}
	if c.dryRun {
		return nil
	}
	return index.Remove(old)
}
