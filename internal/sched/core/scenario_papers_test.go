package core_test

import (
	"fmt"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// The scenarios in testdata/papers were worked out on paper, as their comments show. Do not rewrite them.

func (s *scenario) printCounters() {
	for _, site := range s.core.Sites() {
		r := site.Record
		s.printf("%s: FC %d, SI %d, DHC %d, Q %.4f", site.Name, r.FC(), r.SI(), r.DHC(), r.Quality())
	}
}

func (s *scenario) printOpinions() {
	for _, site := range s.core.Sites() {
		o := s.core.PolicyStats(site)
		text := fmt.Sprintf("pheromone %.6g", o.Pheromone)
		if o.CheckpointEvery > 0 {
			text = "checkpoints every " + clock(model.Time(o.CheckpointEvery))
		}
		if n := len(o.IntervalChanges); n > 0 {
			last := o.IntervalChanges[n-1]
			text += fmt.Sprintf("; the fault at %s took it from %s to %s", clock(last.At), clock(model.Time(last.From)), clock(model.Time(last.To)))
		}
		s.printf("%s: %s", site.Name, text)
	}
}

func (s *scenario) divide(w words) {
	for _, share := range s.core.Divide(&model.JobSpec{Needs: resources(w)}, int64(w.count("items", 0))) {
		s.printf("%d parts of weight %g for %s", share.Tasks, share.Speed, share.Site)
	}
}
