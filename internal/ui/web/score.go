package web

import (
	"fmt"

	"github.com/duly-scheduler/duly/internal/ui/api"
)

// scorePage holds the verdicts against how they turned out.
type scorePage struct {
	api.Score
	Cards []scoreCard
}

// scoreCard is one kind of verdict.
type scoreCard struct {
	api.Fates
	Heading, About string
}

func (scorePage) Title() string { return "Score" }

func (s *dashboard) score(v *visit) (content, error) {
	score, err := s.source.Score(v.Context())
	return scorePage{score, []scoreCard{
		{score.Promised, "Promises kept", "Promised jobs that were done by their deadline."},
		{score.Unpromised, "On time with no promise", "Jobs that had a deadline, got no promise and ran anyway."},
		{score.SafeBy, "Safe deadlines held", "Jobs that were done by the earliest deadline that duly would have promised."},
	}}, err
}

// Percent is the share that was met, rounded down.
func (c scoreCard) Percent() string { return fmt.Sprint(100*c.Met/(c.Met+c.Missed), "%") }

// Meter shows those met beside those missed.
func (c scoreCard) Meter() meter {
	judged := float64(c.Met + c.Missed)
	return meter{}.plus("done", float64(c.Met), judged).plus("failed", float64(c.Missed), judged)
}
