package daemon

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// SiteBenched is the state in which a site is shown that is up, but gets only probes.
const SiteBenched model.SiteState = "benched"

// benching says why a site or its nodes are benched, or nothing.
func benching(s *model.Site) string {
	var parts []string
	for _, health := range s.Record.Benched() {
		where, back := "there", "a task that succeeds there, or `duly site check`, brings it back"
		if health.Node != "" {
			where = "on node " + string(health.Node)
			back = "new allocations keep off it between probes, until one succeeds or `duly site check` passes"
		}
		latest := health.Latest
		parts = append(parts, fmt.Sprintf("%d tasks failed %s and then succeeded elsewhere, so it is benched (see `duly show %d.%d`); %s",
			health.Strikes, where, latest.Job, latest.Task, back))
	}
	return strings.Join(parts, ". ")
}

// awaiting says which tasks wait for a site that is down, since they are to run only once, or nothing.
func awaiting(s *model.Site) string {
	var jobs []model.JobID
	for _, a := range s.Holders {
		if s.State == model.SiteDown && !slices.Contains(jobs, a.Job.ID) {
			jobs = append(jobs, a.Job.ID)
		}
	}
	if jobs == nil {
		return ""
	}
	return fmt.Sprintf("tasks under --once may still run there, so duly waits for it. If you know that they do not, use `duly cancel %s` and then `duly retry`", spellJobs(jobs))
}

// troubles gives all that is wrong with a site.
func (d *Daemon) troubles(s *model.Site) string {
	at, waits := d.setup.sites[s.Name], ""
	if hindered, knows := at.driver.(driver.Hindered); knows {
		waits = hindered.Hindrance()
	}
	reach := cmp.Or(at.trouble(), waits, d.link.Hindrance(s.Name), s.Refusal)
	return strings.Join(slices.DeleteFunc([]string{reach, benching(s), awaiting(s)}, func(text string) bool { return text == "" }), ". ")
}
