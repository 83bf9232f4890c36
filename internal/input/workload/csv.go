package workload

import (
	"github.com/duly-scheduler/duly/internal/input/textfile"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// The columns of a workload's CSV. Those before colCPUs are required.
const (
	colID = iota
	colSubmit
	colRuntime
	colCPUs
	colEstimate
	colUser
	colName
	colNotBefore
	colDeadline
	colCheckpointCost
	colMemory
	colGPUs
	colInputBytes
	colOutputBytes
	colJob
	colAfter
	colBackups
	colPipeline
	colPause
)

var csvColumns = []string{
	"id", "submit", "runtime", "cpus", "estimate", "user", "name", "not_before", "deadline", "checkpoint_cost",
	"memory", "gpus", "input_bytes", "output_bytes", "job", "after", "backups", "pipeline", "pause",
}

func readCSV(lines *textfile.Reader) (*Workload, error) {
	s, err := openSheet(lines, csvColumns, colCPUs)
	if err != nil {
		return nil, err
	}
	j := newJobs(lines.Name())
	for s.next() {
		if err := j.add(s.row.Line, csvRow(s, j.collector), s.word(colAfter)); err != nil && s.err == nil {
			return nil, err
		}
	}
	if s.err != nil {
		return nil, s.err
	}
	return j.workload(plainCSV, "each row needs an id, a submit time from 0 up and a run time above 0")
}

func csvRow(s *sheet, c *collector) Row {
	row := Row{
		ID:        c.copyID([]byte(s.word(colID))),
		User:      c.intern(s.word(colUser)),
		Name:      c.intern(s.word(colName)),
		Submit:    cellOr(s, colSubmit, parseTime, -1),
		NotBefore: cellOr(s, colNotBefore, parseTime, 0),
		Deadline:  cellOr(s, colDeadline, parseTime, model.Never),
		Runtime:   cellOr(s, colRuntime, length, -1),
		Estimate:  cellOr(s, colEstimate, length, 0),
		CPUs:      cellOr(s, colCPUs, count, 1),
	}
	if row.Deadline == model.Time(-model.Second) { // as logs write "unknown"
		row.Deadline = model.Never
	}
	cost := cellOr(s, colCheckpointCost, length, -1)
	row.setMore(More{
		Job:            c.intern(s.word(colJob)),
		Pipeline:       c.intern(s.word(colPipeline)),
		Memory:         cellOr(s, colMemory, size, 0),
		GPUs:           max(cellOr(s, colGPUs, count, 0), 0),
		InputBytes:     cellOr(s, colInputBytes, size, 0),
		OutputBytes:    cellOr(s, colOutputBytes, size, 0),
		Checkpoints:    cost >= 0,
		CheckpointCost: max(cost, 0),
		Backups:        cellOr(s, colBackups, parseBool, false),
		NoPause:        !cellOr(s, colPause, parseBool, true),
	})
	return row
}

// setMore gives the row a More, unless all of it is zero.
func (r *Row) setMore(m More) {
	if m.Job != "" || m.Pipeline != "" || m.After != nil || m.Memory > 0 || m.GPUs > 0 || m.InputBytes > 0 || m.OutputBytes > 0 || m.Checkpoints || m.Backups || m.NoPause {
		r.More = new(m)
	}
}
