package chart

import (
	"cmp"
	"slices"
)

// Occupancy says which of a lane's units are drawn as taken, from the lowest up.
// duly only counts resources, so the places are for the eye alone.
type Occupancy []Part

// Part is the units from Low to below High, between two points in time.
type Part struct {
	Low, High  int
	Start, End int32
}

// Take finds room for some units from start to end: in one piece if it can, else
// in the largest gaps, and else behind the parts that end first, since forecasts
// may overlap. Calls must come in order of start.
func (s *Occupancy) Take(units, size int, start, end int32) (taken []Part) {
	*s = slices.DeleteFunc(*s, func(p Part) bool { return p.End <= start })
	var gaps []Part
	low := 0
	for _, p := range append(*s, Part{Low: size}) {
		if p.Low > low {
			gaps = append(gaps, Part{low, p.Low, start, end})
		}
		low = p.High
	}
	if i := slices.IndexFunc(gaps, func(gap Part) bool { return gap.High-gap.Low >= units }); i >= 0 {
		gaps = gaps[i : i+1]
	}
	slices.SortStableFunc(gaps, func(a, b Part) int { return (b.High - b.Low) - (a.High - a.Low) })
	for _, gap := range gaps {
		gap.High = min(gap.High, gap.Low+units)
		if units > 0 {
			taken, units = append(taken, gap), units-(gap.High-gap.Low)
		}
	}
	*s = append(*s, taken...)
	if units > 0 {
		taken = append(taken, s.follow(units, end)...)
	}
	slices.SortFunc(*s, func(a, b Part) int { return a.Low - b.Low })
	return taken
}

// follow takes over some units from the parts that end first.
func (s *Occupancy) follow(units int, end int32) (taken []Part) {
	slices.SortStableFunc(*s, func(a, b Part) int { return cmp.Compare(a.End, b.End) })
	for i := range *s {
		if p := &(*s)[i]; units > 0 && p.End < end {
			next := Part{p.Low, min(p.High, p.Low+units), p.End, end}
			taken, units, p.Low = append(taken, next), units-(next.High-next.Low), next.High
		}
	}
	*s = append(slices.DeleteFunc(*s, func(p Part) bool { return p.Low == p.High }), taken...)
	return taken
}

// Holes returns the room after from that lies before some box of the lane.
func (l Lane) Holes(from float64) (holes []Box) {
	boxes := slices.DeleteFunc(slices.Clone(l.Boxes), func(b Box) bool { return b.End <= from })
	slices.SortFunc(boxes, func(a, b Box) int { return cmp.Compare(a.Start, b.Start) })
	var edges []float64
	for _, box := range boxes {
		edges = append(edges, box.Low, box.High)
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)

	// Between two edges the boxes form one row. A hole grows upward while the rows agree on it.
	type top struct{ start, end, high float64 }
	growing := map[top]int{}
	for i := 1; i < len(edges); i++ {
		low, high, free := edges[i-1], edges[i], from
		for _, box := range boxes {
			if box.Low > low || box.High < high {
				continue
			}
			if box.Start > free {
				n, grows := growing[top{free, box.Start, low}]
				if !grows {
					n, holes = len(holes), append(holes, Box{Start: free, End: box.Start, Low: low})
				}
				holes[n].High, growing[top{free, box.Start, high}] = high, n
			}
			free = max(free, box.End)
		}
	}
	return holes
}
