package study

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/duly-scheduler/duly/internal/sched/policy/papers"
	"github.com/duly-scheduler/duly/internal/sched/policy/queue"
)

var (
	random = newCandidate("random", queue.Random)
	ahswdg = newCandidate("ahswdg", papers.AHSWDG)
)

var burstJobs = []int{10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60}

// The paper's finish times in seconds, by number of resources.
var burstFinish = map[int]published{
	5: {
		ahswdg.name: {375.32, 550.32, 719.479, 875.11, 1036.279, 1150.66, 1376.28, 1535.68, 1615.48, 1864.4, 2032.12},
		random.name: {628.467, 896.93, 1020.59, 1263.36, 1417.270, 1650.53, 1791.099, 2046.26, 2176.66, 2437.8, 2576.068},
	},
	10: {
		ahswdg.name: {433.12, 608.12, 720.27, 932.92, 1094.08, 1261.16, 1380.08, 1593.48, 1753.28, 1890.2, 2091.76},
		random.name: {687.267, 941.949, 1079.39, 1307.216, 1476.07, 1688.829, 1849.899, 2078.832, 2234.46, 2437.8043, 2632.86},
	},
}

// What the paper calls utilisation, which is each of ten resources' share of the work, by number of jobs.
var burstShares = map[int]published{
	10: {
		ahswdg.name: {8.22, 8.69, 28.7, 8.33, 7.02, 6.49, 9.18, 8.81, 7.95, 6.47},
		random.name: {0, 23.8, 7.95, 8.33, 44.5, 0, 8.81, 0, 6.49, 0},
	},
	25: {
		ahswdg.name: {8.64, 9.90, 20.9, 9.21, 8.95, 7.53, 9.32, 9.16, 8.54, 7.77},
		random.name: {10.6, 23.1, 21.2, 10.3, 4.03, 10.3, 3.12, 3.09, 11.0, 3.05},
	},
}

// Jain's index over the paper's shares, which stop at 25 jobs.
var burstBalance = published{ahswdg.name: {0.715, 0.744, 0.880, 0.880}, random.name: {0.356, 0.449, 0.645, 0.676}}

func (b burst) String() string {
	if b.failures {
		return fmt.Sprintf("%d resources, with failures", b.resources)
	}
	return fmt.Sprintf("%d resources", b.resources)
}

func ahswdgStudy(l *runner) (tables []Table, claims []Claim) {
	candidates, runs := []candidate{random, ahswdg, easy, duly}, map[burst][]results{}
	fewest, most := 0, len(burstJobs)-1
	for _, b := range []burst{{resources: 5}, {resources: 10}, {resources: 5, failures: true}, {resources: 10, failures: true}} {
		for _, jobs := range burstJobs {
			runs[b] = append(runs[b], l.run(fmt.Sprintf("%d jobs on %s", jobs, b), burst{b.resources, jobs, b.failures}.draw, candidates))
		}
		name, paper := "finish-"+strconv.Itoa(b.resources), burstFinish[b.resources]
		if b.failures {
			name, paper = name+"-failures", nil
		}
		tables = append(tables, Table{Name: name, Title: "Finish time on " + b.String(), Unit: "s", By: "jobs", Plot: Lines}.
			withResults(rowsByNumber(burstJobs, runs[b], makespan), candidates, paper))

		for _, i := range []int{fewest, most} {
			c := claim(fmt.Sprintf("ahswdg finishes sooner than random: %d jobs on %s", burstJobs[i], b),
				runs[b][i].of(ahswdg.name, makespan), runs[b][i].of(random.name, makespan))
			if paper != nil {
				c = c.withPublished(gain(paper[ahswdg.name][i], paper[random.name][i]))
			}
			claims = append(claims, c)
		}
	}

	five, ten := runs[burst{resources: 5}], runs[burst{resources: 10}]
	claims = append(claims, claim("ahswdg finishes 60 jobs sooner on 10 resources than on 5", ten[most].of(ahswdg.name, makespan), five[most].of(ahswdg.name, makespan)).
		withPublished(gain(burstFinish[10][ahswdg.name][most], burstFinish[5][ahswdg.name][most])))
	tables = append(tables,
		Table{Name: "balance", Title: "Balance of 10 resources, as Jain's index", By: "jobs", Plot: Lines}.
			withResults(rowsByNumber(burstJobs, ten, balance), candidates, burstBalance),
		Table{Name: "utilisation", Title: "Utilisation of 10 resources", Unit: "%", By: "jobs", Plot: Lines}.
			withResults(rowsByNumber(burstJobs, ten, utilisation), candidates, nil),
	)
	for _, jobs := range []int{10, 25} {
		i := slices.Index(burstJobs, jobs)
		tables = append(tables, shares(jobs, ten[i], candidates))
		claims = append(claims, claim(fmt.Sprintf("ahswdg is less out of balance than random: %d jobs on 10 resources", jobs),
			ten[i].of(ahswdg.name, imbalance), ten[i].of(random.name, imbalance)).withPublished(gain(1-burstBalance[ahswdg.name][i], 1-burstBalance[random.name][i])))
	}
	return tables, claims
}

// shares goes by rank, the paper's figures too. Each seed draws other
// resources, so by name every share would average a tenth under any policy.
func shares(jobs int, r results, candidates []candidate) Table {
	paper := published{}
	for name, shares := range burstShares[jobs] {
		paper[name] = descending(shares)
	}
	var rows []row
	for rank := range paper[ahswdg.name] {
		rows = append(rows, row{strconv.Itoa(rank + 1), r, shareAt(rank)})
	}
	title := fmt.Sprintf("Each resource's share of the busy time, with %d jobs", jobs)
	return Table{Name: "shares-" + strconv.Itoa(jobs), Title: title, Unit: "%", By: "rank", Plot: Lines}.withResults(rows, candidates, paper)
}
