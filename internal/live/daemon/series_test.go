package daemon

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/live/backup"
	"github.com/duly-scheduler/duly/internal/live/notice"
	"github.com/duly-scheduler/duly/internal/live/series"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

var (
	berlin, _ = time.LoadLocation("Europe/Berlin")
	nightly   = spec.Recurrence{Cron: "0 22 * * *", Zone: berlin.String(), By: "06:00"}
	first     = spec.Ref{ID: 1}
)

const dayAndTime = "Jan 2 15:04"

// in2027 returns the instant at which Berlin's clocks show a day and time.
func in2027(text string) model.Time {
	t, err := time.ParseInLocation("2006 "+dayAndTime, "2027 "+text, berlin)
	if err != nil {
		panic(err)
	}
	return model.Time(t.UnixMilli())
}

func spellTime(t model.Time) string { return time.UnixMilli(int64(t)).In(berlin).Format(dayAndTime) }

// withSeries returns a rig that was given a series at a time.
func withSeries(t *testing.T, at string, when spec.Recurrence, s spec.Job) *rig {
	r := newRig(t)
	r.now = in2027(at)
	r.do(func(d *Daemon) error {
		_, err := d.Series.Add(t.Context(), when, s, "")
		return err
	})
	return r
}

// liveUntil lets time pass. As in Run, an idle loop turns only when it has asked to be woken.
func (r *rig) liveUntil(text string) {
	for end, turns := in2027(text), 0; r.now < end; turns++ {
		if turns > 1000 {
			r.t.Fatalf("the loop spins at %s", spellTime(r.now))
		}
		if !r.turn() {
			r.restart()
			continue
		}
		if len(r.unread)+len(r.queue) == 0 && !slices.ContainsFunc(r.running, endsSoon) {
			r.now = max(r.now, min(r.d.wake, end))
		}
		r.tick()
	}
}

func endsSoon(order spool.Order) bool { return order.Argv[0] != "hang" }

// downUntil has no daemon run until a time.
func (r *rig) downUntil(text string) {
	r.check(r.d.Close())
	r.tick()
	r.now = in2027(text)
	r.boot()
}

// wantRuns checks every job's time and state, with its start where that came later.
func (r *rig) wantRuns(want ...string) {
	r.t.Helper()
	jobs, _, err := r.d.store.Jobs(r.t.Context(), 0, 0)
	r.check(err)
	var got []string
	for _, job := range slices.Backward(jobs) {
		run := fmt.Sprint(spellTime(job.NotBefore), " ", job.State)
		if job.Started != model.Never && spellTime(job.Started) != spellTime(job.NotBefore) {
			run += " from " + spellTime(job.Started)
		}
		if n := r.runs[fmt.Sprint(job.ID, ".1")]; n > 1 {
			run += fmt.Sprintf(" %d times", n)
		}
		got = append(got, run)
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("the runs are\n%q, want\n%q", got, want)
	}
}

func (r *rig) series() (s series.View) {
	r.do(func(d *Daemon) error {
		list, err := d.Series.List(r.t.Context())
		s = list[0]
		return err
	})
	return s
}

func (r *rig) changeSeries(change func(*series.Manager, context.Context, spec.Ref) (series.View, error)) {
	r.do(func(d *Daemon) error {
		_, err := change(d.Series, r.t.Context(), first)
		return err
	})
}

func TestSeriesRunsOnceANightAcrossClockChanges(t *testing.T) {
	t.Parallel()
	when := spec.Recurrence{Cron: "30 2 * * *", Zone: berlin.String(), By: "06:00"}
	for _, c := range []struct {
		from, to string
		want     []string
	}{
		{"Mar 26 12:00", "Mar 29 12:00", []string{"Mar 27 02:30 done", "Mar 28 03:00 done", "Mar 29 02:30 done", "Mar 30 02:30 waiting"}},
		{"Oct 29 12:00", "Nov 1 12:00", []string{"Oct 30 02:30 done", "Oct 31 02:30 done", "Nov 1 02:30 done", "Nov 2 02:30 waiting"}},
	} {
		r := withSeries(t, c.from, when, array("report", 1))
		r.liveUntil(c.to)
		r.wantRuns(c.want...)
	}
}

// The daemon dies at each step in turn of a night on which 02:30 comes twice.
func TestSeriesRunsOnceWhereverTheDaemonDies(t *testing.T) {
	t.Parallel()
	for step := 1; !t.Failed(); step++ {
		r := withSeries(t, "Oct 30 12:00", spec.Recurrence{Cron: "30 2 * * *", Zone: berlin.String()}, array("report", 1))
		r.crashAt = r.steps + step
		r.liveUntil("Oct 31 12:00")
		r.wantRuns("Oct 31 02:30 done", "Nov 1 02:30 waiting")
		if r.steps < r.crashAt {
			t.Logf("died at each of %d steps", step-1)
			return
		}
	}
}

func TestSeriesRepeatsNoRunWhenTheClockIsSetBack(t *testing.T) {
	t.Parallel()
	r := withSeries(t, "Jan 4 12:00", nightly, array("report", 1))
	r.liveUntil("Jan 4 23:00")
	r.now = in2027("Jan 3 12:00")
	r.do(r.cancel(2)) // so that a run is booked by the wrong clock
	r.liveUntil("Jan 6 23:00")
	r.wantRuns("Jan 4 22:00 done", "Jan 5 22:00 cancelled", "Jan 6 22:00 done", "Jan 7 22:00 waiting")
}

func TestSeriesMakesUpForOneMissedRun(t *testing.T) {
	t.Parallel()
	stops := array("report", 1)
	stops.LateRule = model.LateStop
	for name, c := range map[string]struct {
		spec.Job
		back string
		want []string
	}{
		"late":                 {array("report", 1), "Jan 7 12:00", []string{"Jan 4 22:00 done from Jan 7 12:00", "Jan 7 22:00 waiting"}},
		"dropped":              {stops, "Jan 7 12:00", []string{"Jan 4 22:00 dropped", "Jan 7 22:00 waiting"}},
		"in time for the last": {stops, "Jan 7 01:00", []string{"Jan 4 22:00 dropped", "Jan 6 22:00 done from Jan 7 01:00", "Jan 7 22:00 waiting"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := withSeries(t, "Jan 4 12:00", nightly, c.Job)
			r.downUntil(c.back)
			r.liveUntil("Jan 7 13:00")
			r.wantRuns(c.want...)
		})
	}
	t.Run("after a run that ended unseen", func(t *testing.T) {
		r := withSeries(t, "Jan 4 12:00", nightly, array("report", 1))
		r.liveUntil("Jan 4 22:00")
		r.await(1, model.JobRunning)
		r.downUntil("Jan 7 01:00")
		r.liveUntil("Jan 7 13:00")
		r.wantRuns("Jan 4 22:00 done", "Jan 6 22:00 done from Jan 7 01:00", "Jan 7 22:00 waiting")
	})
}

func TestSeriesSkipsTheTimesThatARunOutlasts(t *testing.T) {
	t.Parallel()
	r := withSeries(t, "Jan 4 12:00", nightly, array("hang", 1))
	r.liveUntil("Jan 5 23:00")
	r.end(r.running[0].Attempt, model.Failed)
	r.liveUntil("Jan 6 12:00")
	r.wantRuns("Jan 4 22:00 failed", "Jan 6 22:00 waiting")
}

func TestSeriesKeepsItsRoomFromDaytimeWork(t *testing.T) {
	t.Parallel()
	wide := func(program string, takes model.Duration) spec.Job {
		s := array(program, 1)
		s.CPUs, s.Takes = machineCPUs, spec.EstimateOf(model.Estimate{Low: takes, High: takes})
		return s
	}
	for _, c := range []struct {
		takes model.Duration
		want  model.JobState
	}{{model.Hour, model.JobRunning}, {20 * model.Hour, model.JobWaiting}} {
		r := withSeries(t, "Jan 4 12:00", nightly, wide("report", 2*model.Hour))
		if run := r.series().Run; !run.Verdict.Promised {
			t.Fatalf("the first run has no promise: %+v", run.Verdict)
		}
		r.do(r.submit(2, wide("hang", c.takes)))
		r.liveUntil("Jan 4 12:30")
		r.await(2, c.want)
		if c.want == model.JobWaiting {
			r.liveUntil("Jan 4 22:01")
			r.await(1, model.JobDone)
		}
	}
}

func TestSeriesLearnsFromItsRuns(t *testing.T) {
	t.Parallel()
	r := withSeries(t, "Jan 4 12:00", nightly, array("report", 1))
	if run := r.series().Run; run.Verdict.Promised {
		t.Errorf("the first run is promised, with nothing to go by")
	}
	r.liveUntil("Jan 9 12:00")
	if run := r.series().Run; !run.Verdict.Promised {
		t.Errorf("job %d has no promise: %+v", run.ID, run.Verdict)
	}
}

func TestSeriesOutlivesARunThatCannotBeBooked(t *testing.T) {
	t.Parallel()
	needsPromise := array("report", 1)
	needsPromise.RequirePromise, needsPromise.Takes = true, spec.EstimateOf(model.Estimate{Low: model.Hour, High: model.Hour})
	for settings, want := range map[string]string{`policy = "fcfs"`: "rejected", `policy = `: "duly.toml"} {
		r := withSeries(t, "Jan 4 12:00", nightly, needsPromise)
		r.write(r.home.Settings(), settings)
		r.do(r.cancel(1))
		r.liveUntil("Jan 4 12:10")
		r.restart()
		if s := r.series(); s.Run != nil || !strings.Contains(s.Trouble, want) {
			t.Errorf("with %s, got %+v, want no run and trouble with %q", settings, s, want)
		}
		r.write(r.home.Settings(), "")
		r.liveUntil("Jan 5 23:00")
		r.wantRuns("Jan 4 22:00 cancelled", "Jan 5 22:00 done", "Jan 6 22:00 waiting")
	}
}

func TestSeriesWarnsOnceOfARunThatCannotBeBooked(t *testing.T) {
	t.Parallel()
	for own, want := range map[spec.Recipient][]spec.Recipient{"tell": {"tell"}, spec.DefaultRecipient: {"default"}, "None": nil} {
		s := array("report", 1)
		s.Notify = own
		r := withSeries(t, "Jan 4 12:00", nightly, s)
		r.write(r.home.Settings(), `notify = "default"`)
		r.write(r.home.Sites(), "[")
		r.restart() // so that no configuration has ever been in force
		r.do(r.cancel(1))
		r.liveUntil("Jan 4 12:10")
		r.write(r.home.Sites(), "\n[")
		r.restart()
		r.liveUntil("Jan 4 12:20")
		r.wantNotices()

		var got []spec.Recipient
		r.deliver = func(_ context.Context, address notice.Address, n store.Notice) error {
			got = append(got, address.To)
			if n.Kind != spec.NoticeAtRisk || n.Series.ID != 1 || !strings.Contains(n.Series.Trouble, "sites.toml") {
				t.Errorf("the notice is %+v, of %+v", n, n.Series)
			}
			return nil
		}
		for range 3 { // Closing a daemon waits for its try, and the next one would send any further notice.
			r.turn()
			r.restart()
		}
		if !slices.Equal(got, want) {
			t.Errorf("with --notify %q, notices went to %q, want %q", own, got, want)
		}
	}
}

func TestSeriesOutlivesTheGCOfItsRuns(t *testing.T) {
	t.Parallel()
	r := withSeries(t, "Jan 4 12:00", nightly, array("report", 1))
	r.liveUntil("Jan 5 23:00")
	if c := r.gc(0); c.Jobs != 2 {
		t.Errorf("gc removed %+v, want two jobs", c)
	}
	r.restart()
	r.liveUntil("Jan 6 23:00")
	r.wantRuns("Jan 6 22:00 done", "Jan 7 22:00 waiting")
	r.changeSeries((*series.Manager).Remove)
}

func TestSeriesLosesNoComingRunToARestoreAndRepeatsNone(t *testing.T) {
	t.Parallel()
	for at, want := range map[string][]string{
		"Jan 4 13:00": {"Jan 4 22:00 cancelled", "Jan 4 22:00 done", "Jan 5 22:00 done", "Jan 6 22:00 waiting"},
		"Jan 4 23:00": {"Jan 4 22:00 cancelled", "Jan 5 22:00 done", "Jan 6 22:00 waiting"},
	} {
		r := withSeries(t, "Jan 4 12:00", nightly, array("report", 1))
		saved := filepath.Join(t.TempDir(), "backup.db")
		r.check(backup.Write(t.Context(), r.home, saved))
		r.liveUntil(at)
		r.check(r.d.Close())
		_, err := backup.Restore(t.Context(), r.home, saved)
		r.check(err)
		r.boot()
		r.liveUntil("Jan 5 23:00")
		r.wantRuns(want...)
	}
}

func resumeAs(token string) func(*series.Manager, context.Context, spec.Ref) (series.View, error) {
	return func(m *series.Manager, ctx context.Context, ref spec.Ref) (series.View, error) {
		return m.Resume(ctx, ref, token)
	}
}

func TestSeriesPauses(t *testing.T) {
	t.Parallel()
	r := withSeries(t, "Jan 4 12:00", nightly, array("report", 1))
	r.changeSeries((*series.Manager).Pause)
	r.changeSeries(resumeAs(""))
	r.changeSeries(resumeAs(""))
	r.liveUntil("Jan 5 12:00")
	r.changeSeries((*series.Manager).Pause)
	r.restart()
	r.liveUntil("Jan 6 23:00")
	r.changeSeries(resumeAs(""))
	r.wantRuns("Jan 4 22:00 cancelled", "Jan 4 22:00 done", "Jan 5 22:00 cancelled", "Jan 7 22:00 waiting")
}

func TestSeriesKeepsItsEnvironmentOutOfTheStore(t *testing.T) {
	t.Parallel()
	const secret, argument = "TOKEN=open-sesame", "caf\xe9"
	s := array("hang", 1, secret)
	s.Command = append(s.Command, argument)
	r := withSeries(t, "Jan 4 12:00", nightly, s)
	holders := func() (paths []string) {
		r.check(filepath.Walk(r.home.State, func(path string, info os.FileInfo, err error) error {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(secret)) {
				paths = append(paths, fmt.Sprint(strings.TrimPrefix(path, r.home.State), " ", info.Mode()))
			}
			return err
		}))
		return paths
	}
	r.do(r.cancel(1))
	r.restart()
	r.liveUntil("Jan 5 23:00")
	if order := r.running[0]; !slices.Contains(order.Env, secret) || order.Argv[2] != argument {
		t.Errorf("the second run is %q in %q", order.Argv, order.Env)
	}
	if got, want := holders(), []string{"/environments/1 -rw-------", "/environments/2 -rw-------", "/series/1 -rw-------"}; !slices.Equal(got, want) {
		t.Errorf("the secret is in %q, want %q", got, want)
	}
	r.changeSeries((*series.Manager).Remove)
	r.await(2, model.JobRunning)
	r.do(r.cancel(2))
	r.await(2, model.JobCancelled)
	r.gc(0)
	if got := holders(); got != nil {
		t.Errorf("the secret is still in %q", got)
	}
}
