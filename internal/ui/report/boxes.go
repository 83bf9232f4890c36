package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sim"
	"github.com/duly-scheduler/duly/internal/ui/chart"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

// A block is the attempts of one site and tone that start and end at the same points of a grid.
type block struct {
	place
	first *sim.Attempt
	held  model.Load
	size  int
}

type place struct {
	site, start, end int32
	tone             chart.Tone
}

// blocksOf puts the attempts on a grid. Rounding keeps them in order, so the
// blocks never need more than a site has; those that fall between two points are left out.
func blocksOf(r *sim.Result, from, to, points float64) (blocks []block) {
	clock, toneOf, index := clockOf(r.Scenario), toneChooser(r), map[place]int{}
	point := func(t model.Time) int32 {
		return int32(math.Round(points * min(max((clock.at(t)-from)/(to-from), 0), 1)))
	}
	for a := range r.Stretches() {
		at := place{a.Site, point(a.Start), point(a.End), toneOf(a)}
		if at.start == at.end || a.Site >= mostLanes || r.Held(a) == (model.Load{}) {
			continue
		}
		if _, seen := index[at]; !seen {
			index[at], blocks = len(blocks), append(blocks, block{place: at, first: a})
		}
		b := &blocks[index[at]]
		b.held = b.held.Plus(r.Held(a))
		b.size++
	}
	return blocks
}

// boxLanes shows the attempts and outages in a span, on a grid as fine as their number allows.
func boxLanes(r *sim.Result, from, to float64) []chart.Lane {
	for points := 2.0 * chart.Wide; ; points = math.Floor(points / 2) {
		if blocks := blocksOf(r, from, to, points); len(blocks) <= mostBoxes || points == 1 {
			if lanes, boxes := arrange(r, blocks, from, to, points); boxes <= mostBoxes || points == 1 {
				return withOutages(lanes, r.Scenario, from, to)
			}
		}
	}
}

// arrange gives each block its place in a lane, as one box or several.
func arrange(r *sim.Result, blocks []block, from, to, points float64) (lanes []chart.Lane, boxes int) {
	// Long blocks first leaves them whole and low, and the short ones fill in above.
	slices.SortStableFunc(blocks, func(a, b block) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end)) })

	lanes = emptyLanes(r.Scenario)
	shelves := make([]chart.Occupancy, len(lanes))
	scales := scalesOf(r.Scenario)
	timeAt := func(point int32) float64 { return from + (to-from)*float64(point)/points }
	for _, b := range blocks {
		scale := scales[b.site]
		lane, tip := &lanes[b.site], b.tip(r, scale.Resource)
		for _, part := range shelves[b.site].Take(scale.Units(b.held), scale.Size(), b.start, b.end) {
			lane.Boxes = append(lane.Boxes, chart.Box{
				Start: timeAt(part.Start), End: timeAt(part.End), Low: scale.Height(float64(part.Low)), High: scale.Height(float64(part.High)), Tone: b.tone, Tip: tip,
			})
			boxes++
		}
	}
	return lanes, boxes
}

func withOutages(lanes []chart.Lane, s *sim.Scenario, from, to float64) []chart.Lane {
	for i := range lanes {
		lane, clock, drawn := &lanes[i], clockOf(s), math.Inf(-1)
		for _, outage := range s.OutagesAt(s.Sites[i].Name) {
			// One that ends within a pixel of the last would not be seen.
			if start, end := clock.at(outage.Start), clock.at(outage.End); end > from && start < to && end-drawn > (to-from)/chart.Wide {
				drawn = end
				lane.Boxes = append(lane.Boxes, chart.Box{Start: start, End: end, High: lane.Size, Tone: chart.Muted, Tip: "Down for " + text.Seconds(end-start)})
			}
		}
	}
	return lanes
}

func (b block) tip(r *sim.Result, resource model.Resource) string {
	what := count(b.size, "job")
	if row := &r.Scenario.Workload.Rows[b.first.Row]; b.size == 1 {
		what = fmt.Sprintf("Job %.60s", row.ID)
		if row.Name != "" {
			what += fmt.Sprintf(" (%.60s)", row.Name)
		}
	}
	return fmt.Sprintf("%s: %s for %s", what, text.Amount(resource, b.held[resource]), text.Seconds(b.first.End.Sub(b.first.Start).Seconds()))
}
