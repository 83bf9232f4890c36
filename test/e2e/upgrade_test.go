package e2e

import (
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/input/config"
	"github.com/duly-scheduler/duly/internal/live/driver/engines"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// The archive is a home in store format 13, with all that package v13 converts.
// The first release made it from the sites.toml and job.toml beside it.
const (
	upgradeData    = "testdata/upgrade/"
	upgradeArchive = upgradeData + "home.tar.gz"
)

var firstRelease = flag.String("first-release", "", "first write "+upgradeArchive+" with the duly at this `PATH`")

func TestTheFirstReleasesFormatsAreConverted(t *testing.T) {
	t.Parallel()
	if *firstRelease != "" {
		writeFirstReleasesHome(newUser(t, ""))
	}
	u := newUser(t, "")
	u.tar("-xzf", upgradeArchive, "--no-same-owner", "-C", u.home.Config)
	db, err := sql.Open("sqlite", u.home.Store())
	u.check(err)
	defer db.Close()
	storedSite := func(name model.SiteName) (entry string) {
		u.check(db.QueryRow("SELECT entry FROM sites WHERE name = ?", name).Scan(&entry))
		return entry
	}
	trialNote := filepath.Join(u.home.State, "trials", "77")
	u.check(os.MkdirAll(filepath.Dir(trialNote), 0o700))
	u.check(os.WriteFile(trialNote, fmt.Appendf(nil, `{"site":%s,"worker":77}`, storedSite("cluster")), 0o600))

	upgraded, err := store.Open(t.Context(), u.home.Store())
	u.check(err)
	sites, err := config.LoadSites(upgradeData+"sites.toml", engines.Specs())
	u.check(err)
	for _, want := range sites {
		want.Traits = spec.Traits{} // They follow from the kind.
		if got := decode[spec.Site](u, storedSite(want.Name)); !reflect.DeepEqual(got, want) {
			t.Errorf("the stored site is\n%+v, want\n%+v", got, want)
		}
	}
	note, err := os.ReadFile(trialNote)
	u.check(err)
	wantSameJSON(u, string(note), fmt.Sprintf(`{"site":%s,"worker":77}`, storedSite("cluster")))
	u.check(os.Remove(trialNote)) // The daemon would look for that site.

	series, err := upgraded.AllSeries(t.Context())
	u.check(err)
	want, err := os.ReadFile(upgradeData + "templates.json")
	u.check(err)
	templates := map[string]json.RawMessage{}
	for _, s := range series {
		templates[s.Name], err = upgraded.SeriesTemplate(t.Context(), s.ID)
		u.check(err)
	}
	got, err := json.Marshal(templates)
	u.check(err)
	wantSameJSON(u, string(got), string(want))
	u.check(upgraded.Close())

	u.duly("wait", "running")
	if log := u.duly("logs", "running"); !strings.Contains(log, "resumed from 41") {
		t.Errorf("the task whose runner died printed %q", log)
	}
	u.duly("every", "resume", "bytes")
	run := fmt.Sprint(*u.show("bytes").ID)
	u.duly("set", run, "--not-before", "now")
	u.duly("wait", run)
	if log := u.duly("logs", run); log != "caf\xe9 na\xefve\n" {
		t.Errorf("the series' next run printed %q", log)
	}
}

func wantSameJSON(u *user, got, want string) {
	u.t.Helper()
	if !reflect.DeepEqual(decode[any](u, got), decode[any](u, want)) {
		u.t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func writeFirstReleasesHome(u *user) {
	u.bin = *firstRelease
	u.env = append(variables(u.home), "PATH=/usr/bin:/bin", "TZ=UTC", "WORD=na\xefve")
	cluster := httptest.NewServer(http.NotFoundHandler())
	defer cluster.Close()
	sites, err := os.ReadFile(upgradeData + "sites.toml")
	u.check(err)
	job, err := os.ReadFile(upgradeData + "job.toml")
	u.check(err)
	files := map[string]string{
		"sites.toml": string(sites),
		"job.toml":   string(job),
		"rows.csv":   "word\ncafé\n",
		"ssh_config": "ProxyCommand false\n",
		"pod.yaml":   "apiVersion: v1\nkind: Pod\nspec:\n  containers: [{name: main}]\n",
		"kubeconfig": "apiVersion: v1\nkind: Config\nclusters: [{name: test, cluster: {server: '" + cluster.URL + "'}}]\ncontexts: [{name: test, context: {cluster: test}}]\n",
	}
	for name, text := range files {
		u.check(os.WriteFile(filepath.Join(u.home.Config, name), []byte(text), 0o600))
	}
	u.dir = u.home.Config
	u.duly("every", "add", "@yearly", "-f", "job.toml", "--in", "caf\xe9")
	u.duly("every", "pause", "all")
	u.duly("every", "add", "@yearly", "--name", "bytes", "--dir", "/", "--by", "1h", "--takes", "1s", "--require-promise",
		"--env", "WORD", "--", "sh", "-c", `echo "$0 $WORD"`, "caf\xe9")
	u.duly("every", "pause", "bytes")

	local, _, _ := strings.Cut(string(sites), "\n\n") // The store keeps the entries of the others.
	u.check(os.WriteFile(u.home.Sites(), []byte(local), 0o600))
	u.duly("run", "--name", "running", "--dir", "/", "--checkpoint", "self", "--", "sh", "-c",
		`if [ "$DULY_RESUME_DIR" ]; then echo "resumed from $(cat "$DULY_RESUME_DIR/n")"; exit; fi; cd "$DULY_SAVE_DIR"; mkdir a; echo 41 > a/n; mv a a.saved; sleep 600`)
	u.until("the checkpoint is home", func() bool {
		attempts := u.show("running").Attempts
		return len(attempts) == 1 && len(attempts[0].Saves) == 1
	})
	u.duly("daemon", "stop")
	u.check(leave(u.home))
	u.tar("-czf", upgradeArchive, "--owner=0", "--group=0", "--numeric-owner", "-C", u.home.Config,
		"--exclude=state/duly", "--exclude=state/host", "--exclude=state/daemon.*", "sites.toml", "state")
}
