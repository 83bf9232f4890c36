package drivertest

import (
	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Carry returns the next order, for a script that runs among copies, and names its files to the link.
func (r *Rig) Carry(task model.TaskNumber, script string, in, out []string) spool.Order {
	order := r.Order("sh", "-c", script)
	order.Dir, order.CopiesInputs, order.Out = "", true, out
	r.Link.TrackFiles(
		&model.Attempt{ID: order.Attempt, Job: &model.Job{ID: job}, Task: &model.Task{Number: task}, Worker: r.Worker},
		files.Plan{Dir: r.Dir, In: in, Out: out},
	)
	return order
}

func filesTravel(r *Rig) {
	r.write("shout", "#!/bin/sh\ntr a-z A-Z <in >deep/out; ls; echo spoiled >in\n", 0o700)
	r.write("in", "quiet", 0o600)
	r.write("undeclared", "", 0o600)
	id := r.Start(r.Carry(1, "./shout", []string{"shout", "in"}, []string{"deep/out"}))
	r.Printed(id, "deep\nin\nshout\n")
	if in, out, brought := r.File("in"), r.File("deep/out"), r.Ended(id, model.Done).OutputBytes; in != "quiet" || out != "QUIET" || brought != 5 {
		r.Errorf("the input is %q, the output %q, and %d bytes were brought", in, out, brought)
	}

	r.Ended(r.Start(r.Carry(2, "echo half >failed; false", nil, []string{"failed"})), model.Failed)
	if out := r.File("failed"); out != "" {
		r.Errorf("a failure brought %q home", out)
	}
}
