package daemon

import (
	"errors"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// checkPlaceholders checks a submission's sweep against its command, its paths
// and its variables. kept is its environment, as inheritable returns it.
func (s *Submission) checkPlaceholders(kept []string) error {
	templates := s.Sweep.Templates(divideEnv(inheritance{Variables: kept}).away)
	if len(templates) < len(s.Sweep.Variables) {
		return errors.New("the sweep's variables must each be in the environment, and exported")
	}
	others := slices.Concat(s.In, s.Out, templates)
	if err := s.Sweep.Check(s.Command, others...); err != nil {
		return err
	}
	if s.OnlyNew && s.Sweep.UsesTaskNumber(slices.Concat(s.Command, others)) {
		return errors.New("--only-new numbers the new tasks from 1, so {#} would repeat the numbers of earlier ones; use a parameter in its place")
	}
	return nil
}

// expand fills in a task's parameters. variables are those of the job's that hold placeholders.
func (j *liveJob) expand(task model.TaskNumber) (argv []string, plan files.Plan, variables []string) {
	argv, others := j.sweep.ExpandCommand(j.Command, slices.Concat(j.In, j.Out, j.sweep.Templates(j.env.away)), task)
	in, paths := len(j.In), len(j.In)+len(j.Out)
	return argv, files.Plan{Dir: j.Dir, In: others[:in:in], Out: others[in:paths:paths]}, others[paths:]
}
