package runner

import (
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

func TestPausedTimeIsNeitherTimeoutNorQuiet(t *testing.T) {
	began := time.Now()
	a := &attempt{began: began, timeout: time.Minute}
	a.sampleQuiet(began.Add(10 * time.Second))
	a.pause.displaced.set(true, began.Add(20*time.Second))

	resumed := began.Add(time.Hour)
	a.sampleQuiet(resumed)
	if a.timedOut(resumed) || a.quiet.length != 10*model.Second {
		t.Errorf("in its pause, its age is %v and it has been quiet for %v", a.age(resumed), a.quiet.length)
	}
	a.pause.displaced.set(false, resumed)
	if a.timedOut(resumed.Add(39*time.Second)) || !a.timedOut(resumed.Add(40*time.Second)) {
		t.Errorf("it does not time out after the 40 s that it had left; its age is %v", a.age(resumed))
	}
}
