package workload

import (
	"slices"

	"github.com/duly-scheduler/duly/internal/spec/wording"
)

// gatherPipelines moves the steps of each pipeline to the place of its last one, gives
// them the earliest of their submit times, and reports whether there is any pipeline.
func (j *jobs) gatherPipelines() (found bool, err error) {
	names := make([]string, len(j.all))
	steps := map[string][]*job{}
	for i, step := range j.all {
		if names[i], err = j.pipelineOf(step); err != nil {
			return false, err
		}
		if names[i] != "" {
			steps[names[i]] = append(steps[names[i]], step)
		}
	}
	gathered := make([]*job, 0, len(j.all))
	for i, next := range j.all {
		switch pipeline := steps[names[i]]; {
		case pipeline == nil:
			gathered = append(gathered, next)
		case next == pipeline[len(pipeline)-1]:
			submitTogether(pipeline)
			gathered = append(gathered, pipeline...)
		}
	}
	j.all = gathered
	return len(steps) > 0, nil
}

func submitTogether(steps []*job) {
	earliest := steps[0].submit
	for _, step := range steps {
		earliest = min(earliest, step.submit)
	}
	for _, step := range steps {
		step.submit = earliest
	}
}

// pipelineOf returns the pipeline that all rows of a job name, which may be none.
func (j *jobs) pipelineOf(step *job) (string, error) {
	if len(step.rows) == 0 {
		return "", nil
	}
	name := j.rows[step.rows[0]].Extra().Pipeline
	if i := slices.IndexFunc(step.rows, func(row int) bool { return j.rows[row].Extra().Pipeline != name }); i >= 0 {
		return "", j.errorf(j.byID[j.rows[step.rows[i]].ID].line, "pipeline: the rows of job %s differ in it; give them all the same", wording.Quote(step.name))
	}
	return name, nil
}

// checkPipelinesAreWhole returns an error if, in the given order of rows, a job lies between the steps of a pipeline.
func (j *jobs) checkPipelinesAreWhole(order []int) error {
	begun := map[string]bool{}
	previous := ""
	for _, place := range order {
		row := &j.rows[place]
		name := row.Extra().Pipeline
		if name != "" && name != previous && begun[name] {
			return j.errorf(j.byID[row.ID].line, "pipeline: another job would be submitted between the steps of %s; "+
				"put the jobs that it waits for above it, and those that wait for it below", wording.Quote(name))
		}
		begun[name] = true
		previous = name
	}
	return nil
}
