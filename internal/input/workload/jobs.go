package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

// jobs gathers rows that may be the tasks of one job, or come after other jobs.
type jobs struct {
	*collector
	all    []*job // in file order
	byName map[string]*job
	byID   map[string]task
}

type job struct {
	name    string // If the file gives none, it is the id of the job's only row.
	rows    []int  // These are indexes into collector.rows.
	submit  model.Time
	after   []dependency
	visit   visit
	skipped bool
	first   int // the index of its first row in the workload
}

type task struct {
	job  *job
	line int
}

// dependency is a job that another comes after. Until resolve has set parent, it
// stands for a whole cell of the after column, which may name several jobs.
type dependency struct {
	cell   string
	line   int
	parent *job
}

type visit uint8

const (
	unvisited visit = iota
	visiting
	visited
)

func newJobs(file string) *jobs {
	return &jobs{collector: newCollector(file), byName: map[string]*job{}, byID: map[string]task{}}
}

func (j *jobs) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s, %s %d: %w", j.file, j.unit, line, fmt.Errorf(format, args...))
}

// add takes a row and its cell of the after column.
func (j *jobs) add(line int, row Row, after string) error {
	if earlier, ok := j.byID[row.ID]; ok && row.ID != "" {
		return j.errorf(line, "the id %s is also on %s %d; give each row its own", wording.Quote(row.ID), j.unit, earlier.line)
	}
	name := row.Extra().Job
	owner := j.byName[name]
	if owner == nil {
		owner = &job{name: cmp.Or(name, row.ID), submit: model.Never}
		j.all = append(j.all, owner)
		if name != "" {
			j.byName[name] = owner
		}
	}
	j.byID[row.ID] = task{owner, line}
	if !j.collector.add(line, row) {
		return nil
	}
	owner.rows = append(owner.rows, len(j.rows)-1)
	owner.submit = min(owner.submit, row.Submit)
	if after != "" && (owner.after == nil || owner.after[len(owner.after)-1].cell != after) {
		owner.after = append(owner.after, dependency{cell: strings.Clone(after), line: line})
	}
	return nil
}

// workload returns the jobs in order of submission, each after those that it waits for.
func (j *jobs) workload(f format, fix string) (*Workload, error) {
	for _, child := range j.all {
		if err := j.resolve(child); err != nil {
			return nil, err
		}
	}
	hasPipelines, err := j.gatherPipelines()
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(j.all, func(a, b *job) int { return cmp.Compare(a.submit, b.submit) })
	order := make([]int, 0, len(j.rows))
	// The walk keeps its own stack, since a chain may be as long as the file.
	var path []walk
	for _, root := range j.all {
		for path = append(path, walk{job: root}); len(path) > 0; {
			top := &path[len(path)-1]
			if top.visit == visited {
				path = path[:len(path)-1]
				continue
			}
			top.visit = visiting
			if top.next == len(top.after) {
				if order, err = j.place(top.job, order); err != nil {
					return nil, err
				}
			} else if to := top.after[top.next]; to.parent.visit == visiting {
				return nil, j.cycle(path, to)
			} else {
				top.next++
				path = append(path, walk{job: to.parent})
			}
		}
	}
	if err := j.checkPipelinesAreWhole(order); err != nil {
		return nil, err
	}
	w, err := j.collector.workload(f, order, fix)
	if err != nil {
		return nil, err
	}
	w.HasPipelines = hasPipelines
	return w, nil
}

// walk is one level of the depth-first search: a job, and the next of its dependencies to follow.
type walk struct {
	*job
	next int
}

// find returns the job with a name, or else the job of the row with that id.
func (j *jobs) find(name string) *job { return cmp.Or(j.byName[name], j.byID[name].job) }

// resolve turns a job's cells into one dependency for each job that they name.
func (j *jobs) resolve(child *job) error {
	var resolved []dependency
	for _, l := range child.after {
		names := []string{l.cell}
		if j.find(l.cell) == nil {
			names = splitNames(l.cell)
		}
		for _, name := range names {
			l.parent = j.find(name)
			if l.parent == nil {
				return j.errorf(l.line, "after: no row has the id or job %s; name jobs of this file, with ; between them", wording.Quote(name))
			}
			resolved = append(resolved, l)
		}
	}
	child.after = resolved
	return nil
}

// splitNames cuts at semicolons if there are any, so that names may hold the other separators.
func splitNames(cell string) []string {
	for _, separator := range ";,|" {
		if strings.ContainsRune(cell, separator) {
			return trimAll(strings.FieldsFunc(cell, func(r rune) bool { return r == separator }))
		}
	}
	return strings.Fields(cell)
}

// place appends the rows of a job whose parents are placed.
func (j *jobs) place(child *job, order []int) ([]int, error) {
	child.visit = visited
	child.skipped = child.rows == nil
	child.first = len(order)
	var after []int
	for _, l := range child.after {
		if !l.parent.skipped && l.parent.submit > child.submit {
			return nil, j.errorf(l.line, "after: %s is submitted later than %s, which waits for it; correct one of the two submit times",
				wording.Quote(l.parent.name), wording.Quote(child.name))
		}
		child.skipped = child.skipped || l.parent.skipped
		after = append(after, l.parent.first)
	}
	slices.Sort(after)
	after = slices.Compact(after)
	for _, place := range child.rows {
		row := &j.rows[place]
		if child.skipped {
			j.skip(j.byID[row.ID].line, Orphaned)
			continue
		}
		row.Submit = child.submit
		if after != nil {
			more := row.Extra()
			more.After = after
			row.setMore(more)
		}
		order = append(order, place)
	}
	return order, nil
}

func (j *jobs) cycle(path []walk, last dependency) error {
	path = path[slices.IndexFunc(path, func(w walk) bool { return w.job == last.parent }):]
	const most = 8
	names := []string{wording.Quote(path[len(path)-1].name)}
	for i, w := range path {
		if i < most || i == len(path)-1 {
			names = append(names, wording.Quote(w.name))
		} else if i == most {
			names = append(names, "...")
		}
	}
	return j.errorf(last.line, "after: these jobs wait in a cycle, so none can start: %s; remove one link", strings.Join(names, " after "))
}
