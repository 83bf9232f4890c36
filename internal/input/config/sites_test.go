package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/input/config"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/spec/spectest"
)

func TestSitesAsPeopleWriteThem(t *testing.T) {
	const clean = "b: 2 CPUs, 4G, [x y]; a: 8 CPUs, 16G, []; "
	spectest.Examples{
		"[sites.b]\ncpus = 2\nmemory = '4G'\nlabels = ['x', 'y']\n[sites.a]\n":                   clean,
		"\ufeff[Sites.b]\r\nCPUs = \"2\"\r\nmemory = \"4 GB\"\r\nlabels = \"x, y\"\r\n[sites.a]": clean,
		"[sites]\nb = {cpus = 2, memory = '4G', labels = ['x', 'y']}\na.kind = 'LOCAL'\n":        clean,
		"# nothing yet\n": "local: 8 CPUs, 16G, []; ",

		"[sites.a]\n\ncpu = 2":                     `!sites.toml, line 3: site a: unknown key "cpu"; did you mean "cpus"?`,
		"[sites.a]\ncpus = 0":                      "!line 2: site a: cpus: write a whole number from 1",
		"[sites.a]\ncpus = 1\nCPUS = 2":            "!line 3: site a: cpus is also set on line 2",
		"[sites.a]\nmemory = 64":                   `!a size with its unit, such as "64G"`,
		"[sites.a]\nmemory = 64G":                  "!line 2: cannot read",
		"[sites.a]\nkind = “local”":                "!use straight quotes",
		"[sites.a]\ncpus =\u00a02":                 "!no-break space",
		"[sites.a]\nspeed = nan":                   "!a number above 0",
		"[sites.a]\nbandwidth = '100Mb/s'":         `!write "100MB/s" or "100Mbit/s"`,
		"[sites.a]\naccount = 'x'":                 `!set kind = "slurm"`,
		"[sites.a]\nkind = 'other'\naccount = 'x'": "a: 8 CPUs, 16G, []; ",
		"[sites.a]\nhost = 'lab'":                  `!set kind = "ssh"`,
		"[sites.a]\nkind='ssh'\nhost='-oX'":        "!as an option",
		"[sites.a]\nheartbeat = '3m'":              "!must be shorter than lost_after",
		"[sites.a]\n[sites.A]":                     "!also on line 1",
		"[sites.a]\n[sites.a]":                     "!remove or rename one of the two",
		"[sites.lab.org]":                          `![sites."lab.org"]`,
		"[sites.'../a']":                           "!cannot name a site",
		"[[sites]]\nname = 'a'":                    "!is out of place",
		"cpus = 2":                                 "!is out of place",
	}.Check(t, func(file string) (summary string, err error) {
		sites, err := config.ReadSites("sites.toml", strings.NewReader(file), config.TestEngines)
		for _, site := range sites {
			spec := site.Complete(model.Supply{Resources: model.Resources{CPUs: 8, Memory: 16 << 30}})
			summary += fmt.Sprintf("%s: %d CPUs, %dG, %v; ", spec.Name, spec.Capacity.CPUs, spec.Capacity.Memory>>30, spec.Labels)
		}
		return summary, err
	})
}

func TestABatchSiteIsReadWhole(t *testing.T) {
	sites, err := config.ReadSites("sites.toml", strings.NewReader(`[sites.hpc]
kind = "slurm"
host = "login"
cpus = 64
node_cpus = 16
time_limit = "1-00:00:00"
bandwidth = "1Gbit/s"
account = 1234
sbatch_args = "--exclusive --comment='a b'"`), config.TestEngines)
	if err != nil {
		t.Fatal(err)
	}
	want := spec.Site{
		SiteSpec: model.SiteSpec{
			Name: "hpc", Capacity: model.Resources{CPUs: 64}, Speed: 1, Bandwidth: 125e6, LostAfter: 2 * model.Minute,
			Batch: &model.Batch{Node: model.Resources{CPUs: 16}, TimeLimit: model.Day},
		},
		Kind: "slurm", Traits: spec.Traits{OverSSH: spec.SSHOptional}, Given: spec.Given{CPUs: true}, Host: "login", Heartbeat: 5 * model.Second,
		Options: spec.Options{"account": {"1234"}, "sbatch_args": {"--exclusive", "--comment=a b"}},
	}
	if !reflect.DeepEqual(sites, []spec.Site{want}) {
		t.Errorf("got %+v\nwant %+v", sites, want)
	}
}

func TestSettings(t *testing.T) {
	path := filepath.Join(t.TempDir(), "duly.toml")
	spectest.Examples{
		"":                                       "duly 0.95",
		"Policy = 'EDF'\r\nconfidence = '99%'\r": "edf 0.99",
		"policy = 'efd'":                         `!line 1: policy: "efd" is unknown; did you mean "edf"?`,
		"\nconfidence = 95":                      "!line 2: confidence",
		"polcy = 'edf'":                          `!did you mean "policy"?`,
	}.Check(t, func(file string) (string, error) {
		if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		settings, err := config.LoadSettings(path, []string{"duly", "edf"})
		return fmt.Sprint(settings.Policy, " ", settings.Confidence), err
	})
}
