package config_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/input/config"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/spec/spectest"
)

func TestAddingASiteKeepsTheFile(t *testing.T) {
	const b = "[sites.b]\nkind = 'ssh'\ncpus = 2\n"
	spectest.Examples{
		"":                                "[sites.local]\nkind = 'local'\n\n" + b,
		"# soon":                          "# soon\n\n[sites.local]\nkind = 'local'\n\n" + b,
		"[sites.a] # mine\n  cpus=1\n":    "[sites.a] # mine\n  cpus=1\n\n" + b,
		"\ufeff[Sites.a]\r\ncpus = 1":     "\ufeff[Sites.a]\r\ncpus = 1\r\n\r\n" + strings.ReplaceAll(b, "\n", "\r\n"),
		"sites.a.cpus = 1\n":              "sites.a.cpus = 1\n\n" + b,
		"[sites]\na = {cpus = 1}\n":       "[sites]\na = {cpus = 1}\n\n" + b,
		"sites = { a = {} } # all\n":      "sites = { a = {}, b = { kind = 'ssh', cpus = 2 } } # all\n",
		"sites = {}":                      "sites = {local = { kind = 'local' }, b = { kind = 'ssh', cpus = 2 }}",
		utf16("\ufeff[sites.a]\n"):        utf16("\ufeff[sites.a]\n\n" + b),
		"[sites.B]\n":                     "!there is already a site B",
		"[sites.a]\ncpus = 1\ncpus = 2\n": "!sites.toml, line 3",
	}.Check(t, func(file string) (string, error) {
		edited, err := config.AddSite("sites.toml", []byte(file), config.SiteDraft{Name: "b", Kind: "SSH", Keys: map[string]string{"cpus": "2"}}, config.TestEngines)
		return string(edited), err
	})
}

func utf16(s string) string {
	var little []byte
	for _, r := range s {
		little = append(little, byte(r), byte(r>>8))
	}
	return string(little)
}

func TestRemovingASiteKeepsTheRest(t *testing.T) {
	spectest.Examples{
		"[sites.a]\n\n[sites.b]\ncpus = 1\n":                                "[sites.a]\n",
		"[sites.b]\ncpus = 1\n\n[sites.a]":                                  "[sites.a]",
		"# top\n[ sites.'b' ] # goes\ncpus = 1 # too\n\n# a's\n[sites.a]\n": "# top\n\n# a's\n[sites.a]\n",
		"\ufeff[sites.a]\r\n\r\n[sites.b]\r\ncpus = 1\r\n\r\n[sites.c]":     "\ufeff[sites.a]\r\n\r\n[sites.c]",
		"[sites.a]\r\r[sites.b]\rcpus = 1":                                  "[sites.a]\r",
		"[sites.b]\nsetup = '''\n[sites.c]\n'''\n[sites.a]\n":               "[sites.a]\n",
		"[sites.a]\nsetup = '''\n[sites.b]\n'''\n[sites.b]\n":               "[sites.a]\nsetup = '''\n[sites.b]\n'''\n",
		"[sites.b]\nlabels = [\n 'x', # ]\n]\n[sites.bb]\n":                 "[sites.bb]\n",
		"sites.b.cpus = 1\nsites.a.cpus = 2\nsites.b.gpus = 0":              "sites.a.cpus = 2\n",
		"[sites]\na = {cpus = 1}\nb = {cpus = 2}\n":                         "[sites]\na = {cpus = 1}\n",
		"sites = { b.cpus = 1, a = {}, b.gpus = 0 } # all":                  "sites = { a = {} } # all",
		"[sites.b]\n": "!b is the only site",
	}.Check(t, func(file string) (string, error) {
		edited, err := config.RemoveSite("sites.toml", []byte(file), "b", config.TestEngines)
		return string(edited), err
	})
}

func TestTypedValuesStayText(t *testing.T) {
	for _, typed := range []string{`echo "it's" \ $HOME # no`, "a\r\n[sites.evil]\n'''", "\x7f\t\x1b", "007", "true"} {
		draft := config.SiteDraft{Name: "é.org", Kind: "slurm", Keys: map[string]string{"setup": typed, "account": typed}}
		file, err := config.AddSite("sites.toml", nil, draft, config.TestEngines)
		if err != nil {
			t.Fatal(err)
		}
		sites, err := config.ReadSites("sites.toml", strings.NewReader(string(file)), config.TestEngines)
		if err != nil || len(sites) != 2 || sites[1].Name != draft.Name || sites[1].Setup != typed || sites[1].Options.Text("account") != typed {
			t.Errorf("%q became %+v, %v", typed, sites, err)
		}
	}
}

func TestEveryKeyIsDescribed(t *testing.T) {
	_, err := config.ReadSites("sites.toml", strings.NewReader("[sites.a]\nnothing_like_any_key = 1"), config.TestEngines)
	names := []string{"kind"}
	for _, key := range config.SiteKeys(config.TestEngines) {
		names = append(names, key.Name)
	}
	slices.Sort(names)
	if err == nil || !strings.HasSuffix(err.Error(), "choose from "+strings.Join(names, ", ")) {
		t.Errorf("the keys described are %q, but: %v", names, err)
	}
}

// Adding a site to a file that reads keeps the sites that it had.
func FuzzSites(f *testing.F) {
	f.Add("[sites.a]\ncpus = 4 # four\nmemory = \"8G\"\nlabels = [\"x\",\n\"y\"]\n[sites.b]\nkind = \"ssh\"\nbandwidth = \"1Gbit/s\"\nspeed = 1.5\n")
	f.Add("sites.a.cpus = 2\nsites.b = {kind = \"slurm\", sbatch_args = \"-C x\", time_limit = \"1h\"}")
	f.Fuzz(func(t *testing.T, content string) {
		edited, err := config.AddSite("sites.toml", []byte(content), config.SiteDraft{Name: "added", Kind: spec.KindLocal}, config.TestEngines)
		if err != nil {
			if !strings.Contains(err.Error(), "sites.toml") {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		before, _ := config.ReadSites("sites.toml", strings.NewReader(content), config.TestEngines)
		after, err := config.ReadSites("sites.toml", strings.NewReader(string(edited)), config.TestEngines)
		if err != nil || len(after) != len(before)+1 || !reflect.DeepEqual(after[:len(before)], before) {
			t.Fatalf("%q became %q: %v", content, edited, err)
		}
	})
}
