package engines

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// BenchmarkSSHEmptyTasks runs 1,000 tasks of true on two CPUs of a host, and then
// has GNU parallel do so over a shared connection. duly starts cold: its time
// includes the daemon's start, the login and copying itself there.
func BenchmarkSSHEmptyTasks(b *testing.B) {
	const tasks = 1000
	var ours, theirs time.Duration
	for b.Loop() {
		host := newHost(b)
		l := newLaptop(b, host.entry("lab", "cpus = 2"))
		began := time.Now()
		l.duly("run", "--site", "lab", "--array", fmt.Sprint("1-", tasks), "--wait", "--", "true")
		ours += time.Since(began)
		if done := l.outcomes("1")[model.Done]; done != tasks {
			b.Fatalf("%d tasks are done", done)
		}
		l.duly("daemon", "stop")

		host.share()
		logins := host.logins()
		parallel := exec.Command("parallel", "--will-cite", "--sshlogin", fmt.Sprintf("2/ssh -F %s %s", host.config(), host.name()), "true")
		parallel.Stdin = strings.NewReader(strings.Repeat("x\n", tasks))
		began = time.Now()
		must(b, parallel.Run())
		theirs += time.Since(began)
		if host.logins() != logins {
			b.Fatal("parallel did not share the connection")
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()/float64(b.N), "duly-s")
	b.ReportMetric(theirs.Seconds()/float64(b.N), "parallel-s")
	b.ReportMetric(float64(ours)/float64(theirs), "duly/parallel")
}
