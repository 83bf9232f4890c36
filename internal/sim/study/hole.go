package study

import (
	"fmt"
	"strconv"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/papers"
	"github.com/duly-scheduler/duly/internal/sim"
)

var (
	castillo  = newCandidate("castillo", papers.Castillo)
	botR      = newCandidate("bot-r", papers.BoTR)
	holeBoTR  = newCandidate("biggest-hole", papers.BiggestHole)
	egEDF     = newCandidate("eg-edf", papers.EGEDF)
	holeAlone = newCandidate("biggest-hole-alone", papers.Advance{BiggestHole: true}.Make)

	// The variants that tell what each part adds.
	holeParts = []candidate{
		castillo, newCandidate("bot-r-periodic", papers.Advance{Repack: papers.Periodically}.Make), botR,
		holeAlone, newCandidate("biggest-hole-periodic", papers.Advance{BiggestHole: true, Repack: papers.Periodically}.Make), holeBoTR,
	}
)

// The paper's only figures: by how many percent Biggest Hole lowers QoS not fulfilled.
const (
	gainOnCastillo = 40
	gainOnBoTR     = 20
)

var laneScenarios = []lanes{{15, 0}, {18, 0}, {15, 0.25}, {18, 0.25}}

func (l lanes) String() string {
	if l.sigma == 0 {
		return fmt.Sprintf("%d lanes, exact", l.count)
	}
	return fmt.Sprintf("%d lanes, with error", l.count)
}

func wasRejected(o sim.Outcome) bool { return o == sim.Rejected }
func wasAccepted(o sim.Outcome) bool { return o != sim.Rejected }
func unfulfilled(o sim.Outcome) bool { return o != sim.OnTime }

func biggestHole(l *runner) ([]Table, []Claim) {
	main := []candidate{castillo, botR, holeBoTR, egEDF, easy, duly}
	var scenarios []results
	var claims []Claim
	for _, s := range laneScenarios {
		r := l.run(s.String(), s.draw, append([]candidate{egEDF, easy, duly}, holeParts...))
		scenarios = append(scenarios, r)
		claims = append(claims, laneClaims(s, r)...)
	}
	each := func(m measure) (rows []row) {
		for i, s := range laneScenarios {
			rows = append(rows, row{s.String(), scenarios[i], m})
		}
		return rows
	}

	first := scenarios[0]
	var rates, failures, causes []row
	for jobs := 100; jobs <= laneJobs; jobs += 100 {
		rate := func(t *trial) float64 { return 100 * countAmongFirst(jobs, wasAccepted)(t) / float64(jobs) }
		rates = append(rates, row{strconv.Itoa(jobs), first, rate})
		failures = append(failures, row{strconv.Itoa(jobs), first, countAmongFirst(jobs, unfulfilled)})
	}
	for _, cause := range []model.Cause{model.Infeasible, model.Utilisation, model.Fragmentation, model.EarlierDecisions} {
		causes = append(causes, row{"rejected: " + string(cause), first, func(t *trial) float64 { return float64(t.refusals[cause]) }})
	}
	causes = append(causes, row{"fragmentation, %", first, func(t *trial) float64 { return 100 * t.Fragmentation }})

	with := ", with " + laneScenarios[0].String()
	return []Table{
		Table{Name: "qos", Title: "QoS not fulfilled: rejected or late, of 500", Unit: "jobs", By: "scenario", Plot: Bars}.
			withResults(each(countAmongFirst(laneJobs, unfulfilled)), main, nil),
		Table{Name: "rejected", Title: "Rejected, of 500", Unit: "jobs", By: "scenario"}.
			withResults(each(countAmongFirst(laneJobs, wasRejected)), holeParts, nil),
		Table{Name: "scheduled-job-rate", Title: "Scheduled job rate" + with, Unit: "%", By: "jobs submitted", Plot: Lines}.
			withResults(rates, main, nil),
		Table{Name: "qos-by-jobs", Title: "QoS not fulfilled" + with, Unit: "jobs", By: "jobs submitted", Plot: Lines}.
			withResults(failures, main, nil),
		Table{Name: "causes", Title: "Causes of rejection" + with, By: "measure"}.
			withResults(causes, []candidate{castillo, botR, holeAlone, holeBoTR, egEDF}, nil),
	}, claims
}

func laneClaims(s lanes, r results) []Claim {
	beats := func(what string, winner, loser candidate, outcome func(sim.Outcome) bool) Claim {
		m := countAmongFirst(laneJobs, outcome)
		return claim(fmt.Sprintf("%s %s than %s: %s", winner.name, what, loser.name, s), r.of(winner.name, m), r.of(loser.name, m))
	}
	return []Claim{
		beats("fails fewer jobs", holeBoTR, castillo, unfulfilled).withPublished(gainOnCastillo),
		beats("fails fewer jobs", holeBoTR, botR, unfulfilled).withPublished(gainOnBoTR),
		beats("rejects fewer jobs", botR, castillo, wasRejected),
		beats("rejects fewer jobs", holeAlone, castillo, wasRejected),
	}
}
