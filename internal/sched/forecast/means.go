package forecast

import "github.com/duly-scheduler/duly/internal/sched/model"

// Means is the predictor of the three papers' policies: the mean of a kind's
// last runs at a site. It keeps work, which is each run's length times the CPU
// that was free during it, so dividing by a site's present pace corrects for load.
type Means struct {
	kinds *model.Table[model.Kind, recentRuns]

	// These cache the last kind that was looked up, since a policy asks about each site in turn.
	kind  model.Kind
	runs  *recentRuns
	known bool
}

// meanOf is how many runs a mean is taken over. More are steadier, and follow a change later.
const meanOf = 20

type recentRuns struct {
	Anywhere []model.Duration                    `json:"anywhere"`
	At       map[model.SiteName][]model.Duration `json:"at"`
}

// NewMeans opens the means in memory.
func NewMeans(memory *model.Memory) *Means {
	return &Means{kinds: model.OpenTable[model.Kind, recentRuns](memory, "means/1")}
}

// Observe learns from each attempt that is done.
func (m *Means) Observe(e model.Event) {
	if e.Kind != model.AttemptEnded || e.Attempt.Outcome != model.Done {
		return
	}
	runs, site, work := m.kinds.Edit(e.Job.Kind), e.Attempt.Site().Name, e.Attempt.Work(e.Attempt.End)
	m.known = false
	if runs.At == nil {
		runs.At = map[model.SiteName][]model.Duration{}
	}
	runs.Anywhere = appendCapped(runs.Anywhere, work, meanOf)
	runs.At[site] = appendCapped(runs.At[site], work, meanOf)
}

// Work returns the mean of the job's kind at a site; failing that, anywhere;
// failing that, the user's estimate; and failing that, 0.
func (m *Means) Work(job *model.Job, site model.SiteName) model.Duration {
	if !m.known || m.kind != job.Kind {
		m.kind = job.Kind
		m.runs = m.kinds.Get(job.Kind)
		m.known = true
	}
	runs := m.runs
	if runs == nil {
		return job.Takes.High
	}
	recent := runs.At[site]
	if len(recent) == 0 {
		recent = runs.Anywhere
	}
	var sum model.Duration
	for _, work := range recent {
		sum += work
	}
	return max(1, sum.Over(float64(len(recent))))
}

// Basis returns what the prediction for a job rests on.
func (m *Means) Basis(job *model.Job) model.Basis {
	if runs := m.kinds.Get(job.Kind); runs != nil {
		return model.Basis{Runs: len(runs.Anywhere)}
	}
	return model.Basis{Takes: job.Takes}
}
