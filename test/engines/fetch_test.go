package engines

import (
	"slices"
	"testing"
)

func TestFetchFromAHost(t *testing.T) {
	t.Parallel()
	fetchesAFailure(newLaptop(t, commonHost(t).entry("far", installed())), func() {})
}

func TestFetchAfterASlurmJobHasEnded(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	l := c.laptop(c.entry("far", "shared = false"))
	fetchesAFailure(l, func() {
		until(l, "the worker's folder is gone", func() bool { return len(glob(l.home.Spools()+"/files-far/[0-9]*")) == 0 })
	})
}

// fetchesAFailure runs a task with a misspelt output, and fetches what it wrote once awaitRelease has returned.
func fetchesAFailure(l *laptop, awaitRelease func()) {
	l.exits(1, "run", "--out", "reslut", "--wait", "--", "sh", "-c", "seq 100000 >result; ln -s /nowhere link")
	awaitRelease()
	l.duly("fetch", "1", "--to", "got")
	if lines := l.lines("got/result"); len(lines) != 100000 || !slices.Equal(glob(l.dir+"/got/*"), []string{l.dir + "/got/link", l.dir + "/got/result"}) {
		l.Errorf("the result has %d lines, among %q", len(lines), glob(l.dir+"/got/*"))
	}
}

func TestKubeFetchAfterThePodIsGone(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	l := newLaptop(t, n.entry("far", "", "", "cpus = 1"))
	fetchesAFailure(l, n.awaitEmpty)
	l.duly("gc", "--only", "remote", "--older-than", "0")
	if left := glob(l.home.Logs() + "/kept/*"); left != nil {
		t.Errorf("gc left %q", left)
	}
}
