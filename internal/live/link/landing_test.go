package link_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/duly-scheduler/duly/internal/live/driver/drivertest"
	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// The daemon dies before an attempt's end is stored, and the site gives no file after that.
func TestNextDaemonFinishesALanding(t *testing.T) {
	for name, undo := range map[string]func(*drivertest.Rig){
		"all had landed": func(*drivertest.Rig) {},
		"the power failed": func(r *drivertest.Rig) {
			path := r.LogDir + "/7/1.landing"
			note, err := os.ReadFile(path)
			r.Must(err)
			r.Must(os.WriteFile(path, bytes.Replace(note, []byte(`"boot":"`), []byte(`"boot":"before `), 1), 0o600))
		},
		"half had landed": func(r *drivertest.Rig) {
			r.Must(os.Mkdir(r.Dir+"/.duly-part-1-1", 0o700))
			r.Must(os.Rename(r.Dir+"/b", r.Dir+"/.duly-part-1-1/content"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, n := narrowRig(t, files.Get)
			n.open.Store(true)
			r.Hold = true
			outputs := []string{"a", "b"}
			order := r.Carry(1, "printf 1 >a; printf 2 >b", nil, outputs)
			first := r.Ended(r.Start(order), model.Done)
			r.Link.Close()
			undo(r)
			n.open.Store(false)

			r.Reopen()
			r.Link.Carry(
				&model.Attempt{ID: order.Attempt, Job: &model.Job{ID: order.Job}, Task: &model.Task{Number: 1}, Worker: r.Worker},
				files.Plan{Dir: r.Dir, Out: outputs},
			)
			again := r.Ended(order.Attempt, model.Done)
			if wantFiles(r, "a=1 b=2"); again.End != first.End {
				t.Errorf("it ended at %d, and then at %d", first.End, again.End)
			}
			r.Link.Durable([]core.Input{again})
			if notes, _ := filepath.Glob(r.LogDir + "/*/*.landing"); len(notes) > 0 {
				t.Errorf("%q is left", notes)
			}

			r.Hold = false
			r.Link.GetWorker(r.Worker)
			r.Printed(r.Shell("echo next"), "next\n")
			r.Until("the site's copy is removed", func() bool {
				answer, err := n.Files(t.Context(), files.Request{Op: files.Roll, Worker: r.Worker.ID})
				return err == nil && len(answer.Attempts) == 0
			})
		})
	}
}
