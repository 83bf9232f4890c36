package local

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/driver/drivertest"
	"github.com/duly-scheduler/duly/internal/live/runner"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

func TestMain(m *testing.M) { drivertest.Main(m) }

func siteIn(tb testing.TB, dir string) drivertest.Site {
	connect := func() *Driver { return New(drivertest.SiteName, dir, drivertest.RunnerCommand(tb)) }
	return drivertest.Site{
		Connect: func() driver.Driver { return connect() },
		Crash: func(id model.WorkerID) error {
			pid := runner.PID(connect().spool(id))
			if pid == 0 {
				return errors.New("the runner has not begun")
			}
			return syscall.Kill(pid, syscall.SIGKILL)
		},
	}
}

func newSite(tb testing.TB) drivertest.Site { return siteIn(tb, tb.TempDir()) }

func TestContract(t *testing.T) { drivertest.Run(t, newSite) }

func TestFilesArePrivateAndHoldNoEnvironment(t *testing.T) {
	spools := filepath.Join(t.TempDir(), "spools")
	r := drivertest.NewRig(t, siteIn(t, spools))
	r.Hold = true
	order := r.Order("echo", "hello")
	order.Env = append(order.Env, "TOKEN=hunter2")
	r.Ended(r.Start(order), model.Done)

	for _, root := range []string{spools, filepath.Join(r.LogDir, "7")} {
		r.Must(filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
			r.Must(err)
			if info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has mode %v", path, info.Mode())
			}
			if !info.Mode().IsRegular() {
				return nil
			}
			text, err := os.ReadFile(path)
			if bytes.Contains(text, []byte("hunter2")) || info.Name() == "mailbox" && len(text) > 0 {
				t.Errorf("%s holds %s", path, text)
			}
			return err
		}))
	}

	left := func() int { logs, _ := filepath.Glob(spools + "/1/attempts/*"); return len(logs) }
	if left() != 1 {
		t.Errorf("%d logs are in the spool before the end is durable, want 1", left())
	}
	r.Link.Durable(r.Seen)
	r.Until("the attempt is collected", func() bool { return left() == 0 })
}

func TestIdleRunnerLeaves(t *testing.T) {
	dir := t.TempDir()
	r := drivertest.NewRig(t, siteIn(t, dir))
	at := New(drivertest.SiteName, dir, nil).spool(r.Worker.ID)
	r.Must(runner.Launch(drivertest.RunnerCommand(t), at, runner.Setup{Size: r.Worker.Size, Idle: 20 * time.Millisecond}))

	// The order races the runner's leaving. It must run to its end, or not at all.
	id := r.Shell("sleep 0.1; echo >>runs")
	drivertest.Await[core.WorkerGone](r, nil)
	if slices.ContainsFunc(r.Seen, func(in core.Input) bool { _, ok := in.(core.Started); return ok }) || r.File("runs") != "" {
		r.Ended(id, model.Done)
		if r.File("runs") != "\n" {
			t.Errorf("ran %d times", len(r.File("runs")))
		}
	}
}

func TestDeadRunnerLeavesNoTaskThatClearedItsEnvironment(t *testing.T) {
	r := drivertest.NewRig(t, newSite(t))
	r.Must(syscall.Mkfifo(filepath.Join(r.Dir, "pipe"), 0o600))
	id := r.Start(r.Order("env", "-i", "/bin/sh", "-c", "exec sleep 600 >pipe"))
	pipe, err := os.Open(filepath.Join(r.Dir, "pipe"))
	r.Must(err)
	defer pipe.Close()
	r.Must(r.Site.Crash(r.Worker.ID))
	r.Ended(id, model.Lost)
	r.Must(pipe.SetReadDeadline(time.Now().Add(time.Minute)))
	if _, err := pipe.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the task is alive")
	}
}

func TestCgroupsLimitCapacity(t *testing.T) {
	machine := model.Resources{CPUs: 64, Memory: 1 << 40}
	for name, c := range map[string]struct {
		files map[string]string
		want  model.Resources
	}{
		"none": {nil, machine},
		"version 2": {map[string]string{
			"proc/self/cgroup":        "0::/a/b\n",
			"sys/fs/cgroup/a/cpu.max": "250000 100000\n", "sys/fs/cgroup/a/memory.max": "max\n",
			"sys/fs/cgroup/a/b/cpu.max": "max 100000\n", "sys/fs/cgroup/a/b/memory.max": "4096\n",
		}, model.Resources{CPUs: 3, Memory: 4096}},
		"version 1": {map[string]string{
			"proc/self/cgroup":                           "4:memory:/a\n3:cpu,cpuacct:/\n",
			"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "-1\n", "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712\n", "sys/fs/cgroup/memory/a/memory.limit_in_bytes": "8192\n",
		}, model.Resources{CPUs: 64, Memory: 8192}},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := withinCgroups(root, machine); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

// BenchmarkEmptyTasks runs 2,000 tasks of true on two CPUs through a link and a
// runner, without a core or a store, and then through xargs.
func BenchmarkEmptyTasks(b *testing.B) {
	const tasks, ahead = 2000, 32
	r := drivertest.NewRig(b, newSite(b))
	env := os.Environ()
	var ours, theirs time.Duration
	for b.Loop() {
		began := time.Now()
		for sent, done := 0, 0; done < tasks; {
			for ; sent < min(tasks, done+ahead); sent++ {
				order := r.Order("true")
				order.Env = env
				r.Start(order)
			}
			<-r.Link.Ready()
			inputs := r.Link.Take()
			for _, input := range inputs {
				if ended, ok := input.(core.Ended); ok && ended.Outcome != model.Done {
					b.Fatalf("%+v", ended)
				} else if ok {
					done++
				}
			}
			r.Link.Durable(inputs)
		}
		ours += time.Since(began)

		xargs := exec.Command("xargs", "-P2", "-n1", "true")
		xargs.Stdin = strings.NewReader(strings.Repeat("x\n", tasks))
		began = time.Now()
		r.Must(xargs.Run())
		theirs += time.Since(began)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()/float64(b.N), "s/op")
	b.ReportMetric(float64(ours)/float64(theirs), "x-xargs")
}
