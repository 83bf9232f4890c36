package queue

import (
	"slices"
	"sort"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// A waitList holds jobs in order of rank. It groups them by their needs, so that a
// search for one that fits passes over all those of a size that does not at
// once, and a long list costs little more than a short one.
type waitList struct {
	groups  []*sizeGroup // the fewest CPUs first; none is empty
	entries map[*model.Job]*entry
	spare   []*sizeGroup // emptied ones, to be used again
	open    []*sizeGroup // in which the present scan may still find something
}

// An entry is a job's place in a list.
type entry struct {
	job     *model.Job
	rank    float64
	arrival model.JobID
	work    model.Duration
	group   *sizeGroup
}

func (e *entry) before(other *entry) bool {
	return e.rank < other.rank || e.rank == other.rank && e.arrival < other.arrival
}

// A sizeGroup holds the entries of jobs that have the same needs, in order of rank.
type sizeGroup struct {
	needs     model.Resources
	entries   []*entry
	leastWork model.Duration // no entry has less
	passed    int            // how many entries the present scan is done with
}

func (g *sizeGroup) index(e *entry) int {
	return sort.Search(len(g.entries), func(i int) bool { return !g.entries[i].before(e) })
}

// upTo returns those of the groups whose jobs need at most so many CPUs.
func upTo(groups []*sizeGroup, cpus int) []*sizeGroup {
	return groups[:sort.Search(len(groups), func(i int) bool { return groups[i].needs.CPUs > cpus })]
}

func (l *waitList) add(job *model.Job, rank float64, work model.Duration) {
	g := l.groupFor(job.Needs)
	e := &entry{job, rank, job.ID, work, g}
	g.entries = slices.Insert(g.entries, g.index(e), e)
	g.leastWork = min(g.leastWork, work)
	if l.entries == nil {
		l.entries = map[*model.Job]*entry{}
	}
	l.entries[job] = e
}

func (l *waitList) groupFor(needs model.Resources) *sizeGroup {
	at := len(upTo(l.groups, needs.CPUs-1))
	for ; at < len(l.groups) && l.groups[at].needs.CPUs == needs.CPUs; at++ {
		if l.groups[at].needs == needs {
			return l.groups[at]
		}
	}
	if len(l.spare) == 0 {
		l.spare = append(l.spare, new(sizeGroup))
	}
	g := l.spare[len(l.spare)-1]
	l.spare = l.spare[:len(l.spare)-1]
	g.needs, g.leastWork = needs, model.Forever
	l.groups = slices.Insert(l.groups, at, g)
	return g
}

// remove takes a job out, if it is there.
func (l *waitList) remove(job *model.Job) {
	if e := l.entries[job]; e != nil {
		l.drop(e)
	}
}

// drop takes an entry out. That is safe during a scan.
func (l *waitList) drop(e *entry) {
	delete(l.entries, e.job)
	g := e.group
	if len(g.entries) == 1 {
		g.entries = slices.Delete(g.entries, 0, 1)
		l.spare = append(l.spare, g)
		l.groups = slices.DeleteFunc(l.groups, func(other *sizeGroup) bool { return other == g })
		return
	}
	at := g.index(e)
	copy(g.entries[1:], g.entries[:at]) // most leave from near the front
	g.entries[0], g.entries = nil, g.entries[1:]
	if at < g.passed {
		g.passed--
	}
}

// anyFits reports whether some job in the list is small enough for what a site has free.
func (l *waitList) anyFits(sites []*model.Site) bool {
	for _, site := range sites {
		if site.Up() && slices.ContainsFunc(upTo(l.groups, site.Free.CPUs), func(g *sizeGroup) bool { return site.Free.Covers(g.needs) }) {
			return true
		}
	}
	return false
}

// A scan goes once through a list, in order. A list has one at a time.
type scan struct{ *waitList }

func (l *waitList) scan() scan {
	for _, g := range l.groups {
		g.passed = 0
	}
	l.open = append(l.open[:0], l.groups...)
	return scan{waitList: l}
}

// next returns the next entry, or nil.
func (s *scan) next() (first *entry) {
	for _, g := range s.open {
		if g.passed < len(g.entries) && (first == nil || g.entries[g.passed].before(first)) {
			first = g.entries[g.passed]
		}
	}
	if first != nil {
		first.group.passed++
	}
	return first
}

// narrow leaves out the jobs that need more CPUs than any site has free.
func (s *scan) narrow(sites []*model.Site) {
	most := 0
	for _, site := range sites {
		most = max(most, site.Free.CPUs)
	}
	s.open = upTo(s.open, most)
}

// nextWithin is next for entries with no more work than is allowed for their
// needs. What is allowed must not grow during a scan.
func (s *scan) nextWithin(allowed func(needs model.Resources) model.Duration) *entry {
	s.open = slices.DeleteFunc(s.open, func(g *sizeGroup) bool { return !g.seek(allowed(g.needs)) })
	return s.next()
}

// seek passes over the entries with more work than most, and reports whether one is left.
func (g *sizeGroup) seek(most model.Duration) bool {
	if g.leastWork > most {
		return false
	}
	whole, least := g.passed == 0, model.Forever
	for ; g.passed < len(g.entries); g.passed++ {
		e := g.entries[g.passed]
		if e.work <= most {
			return true
		}
		least = min(least, e.work)
	}
	if whole {
		g.leastWork = least
	}
	return false
}
