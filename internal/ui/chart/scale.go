package chart

import (
	"math"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// A Scale draws one resource of a site on its lane. The lane is as high as the site
// has CPUs whatever the resource, so that lanes of different resources fit on one chart.
type Scale struct {
	Resource model.Resource
	Capacity model.Load
}

// unit is the least amount that is told apart.
func (s Scale) unit() float64 {
	if s.Resource == model.RAM {
		return 1 << 20
	}
	return 1
}

// Units returns how much of the resource a load takes, in the whole units of an Occupancy.
func (s Scale) Units(load model.Load) int { return int(math.Floor(load[s.Resource] / s.unit())) }

// Size returns the site's capacity in units.
func (s Scale) Size() int { return max(s.Units(s.Capacity), 1) }

// Amount returns how much of the resource so many units are.
func (s Scale) Amount(units float64) float64 { return units * s.unit() }

// Height returns the height of so many units on the lane.
func (s Scale) Height(units float64) float64 {
	return units * max(s.Capacity[model.CPU], 1) / float64(s.Size())
}
