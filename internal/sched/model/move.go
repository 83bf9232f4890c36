package model

import "cmp"

// AllTasks stands for a whole job where a task's number is asked for.
const AllTasks TaskNumber = 0

// Destination returns the site that a task was sent to by hand, or nil. That
// binds it only while the site could run it, so a move never strands a task.
// A free rerun is not bound either, since its point is to be somewhere else.
func (j *Job) Destination(task *Task) *Site {
	if len(j.Destinations) == 0 {
		return nil
	}
	site := cmp.Or(j.Destinations[task.Number], j.Destinations[AllTasks])
	if site == nil || len(task.Avoids) > 0 || !site.InService() || !j.Fits(site) {
		return nil
	}
	return site
}

// InService reports whether a site takes work, or may well do so once it is heard from.
func (s *Site) InService() bool {
	return (s.State == SiteUp || s.State == SiteSilent) && !s.Record.Drained && !s.Record.Health.Benched()
}
