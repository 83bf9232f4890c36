package engines

import (
	"slices"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/ui/api"
)

// The two programs share no files, so that they also run in a pod.
const (
	// longSum adds up the numbers to 10,000. Halfway it prints its pid, and keeps its CPU busy until it gets SIGUSR1.
	longSum = `trap finish=1 USR1
for i in $(seq 10000); do
	sum=$((sum + i))
	if [ $i = 5000 ]; then echo $$; until [ "$finish" ]; do :; done; fi
done
echo $sum`
	// signalOnceStopped keeps its CPU busy until the process $0 is stopped, and then sends it SIGUSR1.
	signalOnceStopped = `until [ "$state" = T ]; do read -r _ _ state _ </proc/$0/stat; done; kill -USR1 $0`
)

// wantToGiveWay checks that a long job on the one CPU of a site is paused for an urgent one, and loses nothing.
func (l *laptop) wantToGiveWay(site string) {
	l.Helper()
	l.duly("run", "--site", site, "--takes", "20m", "--", "sh", "-c", longSum)
	printed := func() []string { return strings.Fields(l.duly("logs", "1")) }
	until(l, "the long job is halfway", func() bool { return len(l.attempts("1")) == 1 && len(printed()) == 1 })
	pid := printed()[0]

	l.duly("run", "--site", site, "--by", "7m", "--takes", "3m", "--", "sh", "-c", signalOnceStopped, pid)
	urgent := asked[api.Job](l, "show", "2")
	if !urgent.Verdict.Promised {
		l.Fatalf("the urgent job has no promise:\n%s", l.duly("why", "2"))
	}
	l.duly("wait", "2", "1")
	if got := printed(); !slices.Equal(got, []string{pid, "50005000"}) {
		l.Errorf("the long job printed %q", got)
	}
	if attempts := l.attempts("1"); len(attempts) != 1 || attempts[0].PausedSeconds <= 0 {
		l.Errorf("the long job's attempts are %+v", attempts)
	}
}

func TestSSHLongJobGivesWay(t *testing.T) {
	t.Parallel()
	newLaptop(t, newHost(t).entry("lab", "cpus = 1", installed())).wantToGiveWay("lab")
}

func TestSlurmLongJobGivesWay(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.laptop(c.entry("hpc", "cpus = 1")).wantToGiveWay("hpc")
}

func TestKubeLongJobGivesWay(t *testing.T) {
	t.Parallel()
	newLaptop(t, newNamespace(t).entry("k", "", "", "cpus = 1")).wantToGiveWay("k")
}
