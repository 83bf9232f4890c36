package sim

import (
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// The example is a made-up working week of a small lab.
const (
	exampleDays = 5
	exampleLoad = 0.8 // the work offered, as a share of what the sites could do without outages
)

type exampleSite struct {
	name         model.SiteName
	cpus         int
	speed, price float64
	up, down     model.Duration // the mean lengths of its times up and down; 0 if it never fails
}

var exampleSites = []exampleSite{
	{name: "server", cpus: 32, speed: 1.5, price: 0.04},
	{name: "workstation", cpus: 16, speed: 1, price: 0.02, up: 2 * model.Day, down: 3 * model.Hour},
	{name: "old-node", cpus: 16, speed: 0.6, price: 0.01, up: 3 * model.Day, down: 5 * model.Hour},
	{name: "spot", cpus: 24, speed: 1.2, price: 0.015, up: 12 * model.Hour, down: model.Hour},
}

// An exampleKind is a program that one person runs again and again.
type exampleKind struct {
	user, name string
	cpus       int
	median     model.Duration // of its run time
	spread     float64        // the standard deviation of the run time's logarithm
	estimate   model.Duration // what its user always says, which is too much
	checkpoint model.Duration // what one costs; 0 if it takes none
}

var exampleKinds = []exampleKind{
	{"web", "test", 2, 10 * model.Minute, 0.3, model.Hour, 0},
	{"web", "build", 4, 20 * model.Minute, 0.3, model.Hour, 0},
	{"bio", "align", 8, 50 * model.Minute, 0.5, 4 * model.Hour, 0},
	{"bio", "call", 1, 2 * model.Hour, 0.6, 8 * model.Hour, 0},
	{"ml", "evaluate", 4, 40 * model.Minute, 0.4, 2 * model.Hour, 0},
	{"ml", "train", 16, 3 * model.Hour, 0.5, 12 * model.Hour, model.Minute},
	{"physics", "relax", 4, 4 * model.Hour, 0.6, 12 * model.Hour, 30 * model.Second},
}

// Example draws a small scenario, with deadlines, unequal sites and outages, for
// those who have no log at hand. The rules of its replay are left to the caller.
func Example(seed uint64) (*workload.Workload, []model.SiteSpec, []workload.Outage) {
	random := rand.New(rand.NewPCG(seed, 0))
	randomLength := func(mean model.Duration) model.Duration { return wholeSeconds(mean.Times(random.ExpFloat64())) }
	const end = model.Time(exampleDays * model.Day)

	var sites []model.SiteSpec
	var outages []workload.Outage
	var capacity, jobSize float64
	for _, site := range exampleSites {
		sites = append(sites, model.SiteSpec{
			Name: site.name, Capacity: model.Resources{CPUs: site.cpus, Memory: model.AnyMemory},
			Speed: site.speed, Price: site.price, LostAfter: 2 * model.Minute,
		})
		capacity += float64(site.cpus) * site.speed
		for at := model.Time(randomLength(site.up)); site.up > 0 && at < end; {
			outage := workload.Outage{Site: site.name, Start: at, End: at.Add(randomLength(site.down))}
			outages = append(outages, outage)
			at = outage.End.Add(randomLength(site.up))
		}
	}
	for _, kind := range exampleKinds {
		jobSize += float64(kind.cpus) * float64(kind.median) * math.Exp(kind.spread*kind.spread/2) / float64(len(exampleKinds))
	}

	// Jobs come at random, nine times as often at 14:00 as at 02:00.
	const swing = 0.8
	log := &workload.Workload{Format: "example"}
	busiestGap := model.Millis(jobSize / (capacity * exampleLoad * (1 + swing)))
	for at := model.Time(0); at < end; at = at.Add(randomLength(busiestGap)) {
		phase := 2 * math.Pi * float64(at.Add(-14*model.Hour)) / float64(model.Day)
		if random.Float64()*(1+swing) < 1+swing*math.Cos(phase) {
			log.Rows = append(log.Rows, exampleKinds[random.IntN(len(exampleKinds))].draw(random, len(log.Rows)+1, at))
		}
	}
	return log, sites, outages
}

// draw makes a job that is due after two to eight times its usual run time.
func (k exampleKind) draw(random *rand.Rand, id int, at model.Time) workload.Row {
	row := workload.Row{
		ID: strconv.Itoa(id), User: k.user, Name: k.name, CPUs: k.cpus, Submit: at, NotBefore: at, Estimate: k.estimate,
		Runtime:  wholeSeconds(k.median.Times(math.Exp(k.spread * random.NormFloat64()))),
		Deadline: at.Add(wholeSeconds(k.median.Times(2 + 6*random.Float64()))),
	}
	if k.checkpoint > 0 {
		row.More = &workload.More{Checkpoints: true, CheckpointCost: k.checkpoint}
	}
	return row
}

func wholeSeconds(d model.Duration) model.Duration { return model.Seconds(math.Ceil(d.Seconds())) }
