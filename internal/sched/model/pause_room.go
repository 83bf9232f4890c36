package model

import "math"

// FreedByPause returns the part of a task's needs that others can use while it is paused.
func (r Resources) FreedByPause() Resources { return Resources{CPUs: r.CPUs} }

// MostPaused returns how much the pauses at a site may free in all. Where the
// site states its memory, that alone bounds how many tasks it holds.
func (s *SiteSpec) MostPaused() Resources {
	if s.Capacity.Memory != AnyMemory {
		return Resources{CPUs: math.MaxInt32}
	}
	return s.Capacity.FreedByPause()
}
