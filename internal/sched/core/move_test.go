package core_test

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/catalog"
)

// Each case begins with a job at the fast site, and a slow one idle. No policy
// would choose that, so what starts there is the move's doing.
func TestMovesUnderEveryPolicy(t *testing.T) {
	starts := regexp.MustCompile(`try \d on (\w+)`)
	for name, c := range map[string]struct{ submit, order, want string }{
		"job":   {"tasks=3 site=fast", "move 1 to=slow", "slow slow slow"},
		"task":  {"tasks=1 site=fast", "move 1 task=1 to=slow", "slow"},
		"drain": {"tasks=1", "drain fast", "slow"},
		"drill": {"tasks=1", "drill 1", "slow"},
	} {
		for _, entry := range catalog.All() {
			t.Run(name+"/"+entry.Name, func(t *testing.T) {
				s := newScenario(t, entry.Name, false)
				s.t = t
				s.playAll("site fast speed=4", "submit takes=1h by=100h saves=1s "+c.submit, "at 5m", "site slow")
				s.log.Reset()
				s.playAll(c.order, "saved 1", "moved 1")
				s.runOut(s.jobs[0])
				log := s.log.String()
				var sites []string
				for _, start := range starts.FindAllStringSubmatch(log, -1) {
					sites = append(sites, start[1])
				}
				if strings.Join(sites, " ") != c.want || !strings.Contains(log, "suspend attempt 1\n") || s.jobs[0].State != model.JobDone {
					t.Errorf("want it suspended, started at %q and done:\n%s", c.want, log)
				}
				if name != "drill" && strings.Count(log, "suspend") > 1 {
					t.Errorf("the policy undid the move:\n%s", log)
				}
			})
		}
	}
}

func (s *scenario) playAll(lines ...string) {
	for _, line := range lines {
		s.play(strings.Fields(line))
	}
}

// runOut has one of a job's attempts succeed every five minutes, for ten hours at most.
func (s *scenario) runOut(job *model.Job) {
	for end := s.now.Add(10 * model.Hour); s.now < end && !job.State.Over(); {
		s.playAll("at " + clock(s.now.Add(5*model.Minute)))
		if len(job.Attempts) > 0 {
			s.playAll("done " + strconv.Itoa(int(job.Attempts[0].ID)))
		}
	}
}
