package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// chat is a webhook's receiver, which is out of order until it is opened.
type chat struct {
	mu      sync.Mutex
	open    bool
	notices []api.Notice
}

func (c *chat) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var n api.Notice
	switch {
	case r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" || json.NewDecoder(r.Body).Decode(&n) != nil:
		http.Error(w, "invalid_payload", http.StatusBadRequest)
	case !c.open:
		http.Error(w, "cannot serve "+r.URL.Path, http.StatusServiceUnavailable)
	default:
		c.notices = append(c.notices, n)
	}
}

func (c *chat) reopen() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open = true
}

func (c *chat) heard() []api.Notice {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.notices)
}

func TestAWebhookIsWarnedWhileNobodyLooks(t *testing.T) {
	t.Parallel()
	var c chat
	c.reopen()
	server := httptest.NewServer(&c)
	defer server.Close()
	u := newUser(t, cpus(1))
	// It gets no further than a fiftieth of the way, which within seconds is too slow.
	job := u.submit("--by", "2m", "--takes", "1s", "--name", "<!channel> R&D", "--notify", server.URL,
		"--", "sh", "-c", `echo 1/50 > "$DULY_PROGRESS"; `+gate)
	u.until("it warns", func() bool { return len(c.heard()) > 0 })
	u.touch("go")
	u.until("it tells of the end", func() bool { return len(c.heard()) > 1 })

	heard := c.heard()
	if !job.Verdict.Promised || heard[0].Kind != spec.NoticeAtRisk || heard[1].Kind != spec.NoticeDone {
		t.Errorf("the verdict is %+v, and the notices %+v", job.Verdict, heard)
	}
	u.matches(heard[0].Text, "^Job 1 &lt;!channel&gt; R&amp;D is at risk: its chance of ending by .* is .*%, since .* `duly why 1`")
}

func TestANoticeOutlastsTheDaemonAndKeepsItsURLSecret(t *testing.T) {
	t.Parallel()
	var c chat
	server := httptest.NewServer(&c)
	defer server.Close()
	u := newUser(t, cpus(1))
	u.submit("--notify", server.URL+"/services/sesame", "--wait", "--", "true")
	u.until("show tells of the trouble", func() bool { return strings.Contains(u.duly("show", "1"), "the webhook failed: it answered 503") })
	log, err := os.ReadFile(u.home.DaemonLog())
	u.check(err)
	if said := u.duly("show", "1") + u.duly("show", "1", "--json") + u.duly("ls", "--json") + string(log); strings.Contains(said, "sesame") {
		t.Errorf("the URL is given away:\n%s", said)
	}

	u.kill(u.daemon())
	c.reopen()
	u.until("it is delivered", func() bool { return strings.Contains(u.duly("show", "1"), ", delivered") })
	if heard := c.heard(); len(heard) != 1 || heard[0].Text != "Job 1 is done." {
		t.Errorf("the notices are %+v", heard)
	}
}
