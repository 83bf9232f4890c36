package workload

import (
	"cmp"
	"slices"
	"strings"

	"github.com/duly-scheduler/duly/internal/input/table"
	"github.com/duly-scheduler/duly/internal/input/textfile"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// The columns of sacct's text that are read.
const (
	sacctJobID = iota
	sacctJobIDRaw
	sacctUser
	sacctUID
	sacctJobName
	sacctState
	sacctSubmit
	sacctEligible
	sacctStart
	sacctEnd
	sacctElapsed
	sacctElapsedRaw
	sacctTimelimit
	sacctTimelimitRaw
	sacctAllocCPUs
	sacctNCPUs
	sacctReqCPUs
	sacctNNodes
	sacctReqMem
	sacctAllocTRES
	sacctReqTRES
)

var sacctColumns = []string{
	"JobID", "JobIDRaw", "User", "UID", "JobName", "State", "Submit", "Eligible", "Start", "End", "Elapsed", "ElapsedRaw",
	"Timelimit", "TimelimitRaw", "AllocCPUS", "NCPUS", "ReqCPUS", "NNodes", "ReqMem", "AllocTRES", "ReqTRES",
}

func readSacct(lines *textfile.Reader, header table.Header) (*Workload, error) {
	s := newSheet(lines, header, sacctColumns)
	if lacking := sacctLacks(s); lacking != "" {
		return nil, lines.Errorf(header.Line, "sacct's output has no column %s; %s", lacking, sacctFix)
	}
	log := newSlurmLog(lines.Name())
	if hasBars(lines, header) {
		s.rows = barRows(s, header, log.collector)
	} else {
		s.err = header.Check(lines)
	}
	for s.next() {
		if record := sacctRow(s); s.err == nil {
			s.err = log.add(s.row.Line, record)
		}
	}
	if s.err != nil {
		return nil, s.err
	}
	return log.workload(sacctText, sacctFix)
}

func sacctLacks(s *sheet) string {
	has := func(columns ...int) bool {
		return slices.ContainsFunc(columns, func(column int) bool { return s.places[column] >= 0 })
	}
	var lacking []string
	if !has(sacctJobID, sacctJobIDRaw) {
		lacking = append(lacking, "JobID")
	}
	if !has(sacctSubmit) {
		lacking = append(lacking, "Submit")
	}
	if !has(sacctElapsed, sacctElapsedRaw) && (!has(sacctStart) || !has(sacctEnd)) {
		lacking = append(lacking, "Elapsed")
	}
	if !has(sacctAllocCPUs, sacctNCPUs, sacctReqCPUs, sacctAllocTRES, sacctReqTRES) {
		lacking = append(lacking, "AllocCPUS")
	}
	return strings.Join(lacking, " or ")
}

func sacctRow(s *sheet) slurmJob {
	j := slurmJob{id: cmp.Or(cellOr(s, sacctJobID, jobID, ""), cellOr(s, sacctJobIDRaw, jobID, ""))}
	j.step = strings.Contains(j.id, ".")
	if j.step {
		return j
	}
	if array, _, ok := strings.Cut(j.id, "_"); ok {
		j.array = array
	}
	j.user, j.name, j.state = cmp.Or(s.cell(sacctUser), s.cell(sacctUID)), s.cell(sacctJobName), cellOr(s, sacctState, state, "")
	j.submit, j.eligible = cellOr(s, sacctSubmit, parseTime, -1), cellOr(s, sacctEligible, parseTime, 0)
	start, end := cellOr(s, sacctStart, parseTime, -1), cellOr(s, sacctEnd, parseTime, -1)
	j.open = s.cell(sacctEnd) == "Unknown"
	if start > 0 {
		j.elapsed = end.Sub(start)
	}
	// Elapsed leaves out suspensions, and is right across a change of the clocks.
	j.elapsed = cellOr(s, sacctElapsedRaw, length, cellOr(s, sacctElapsed, slurmLength(model.Second), j.elapsed))
	j.limit = cellOr(s, sacctTimelimitRaw, slurmLength(model.Minute), cellOr(s, sacctTimelimit, slurmLength(model.Minute), 0))
	j.needs = sacctNeeds(s)
	return j
}

// sacctNeeds returns what the job held, else what it asked for.
func sacctNeeds(s *sheet) model.Resources {
	var none model.Resources
	held, asked := cellOr(s, sacctAllocTRES, tres, none), cellOr(s, sacctReqTRES, tres, none)
	number := func(column int) int { return cellOr(s, column, slurmCount, 0) }
	cpus := cmp.Or(number(sacctAllocCPUs), number(sacctNCPUs), held.CPUs, number(sacctReqCPUs), asked.CPUs)
	nodes := max(number(sacctNNodes), 1)
	memory := cellOr(s, sacctReqMem, func(cell string) (model.Bytes, error) { return reqMem(cell, cpus, nodes) }, 0)
	return model.Resources{CPUs: cpus, Memory: cmp.Or(held.Memory, asked.Memory, memory), GPUs: cmp.Or(held.GPUs, asked.GPUs)}
}
