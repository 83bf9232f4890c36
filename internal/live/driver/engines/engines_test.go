package engines

import (
	"fmt"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/input/config"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

func TestEveryEngineCanBeOpenedWhereItsSitesAre(t *testing.T) {
	for _, engine := range all {
		if engine.OverSSH != spec.SSHAlways && engine.Opener == nil {
			t.Errorf("a %s site needs no host, and has no Opener", engine.Kind)
		}
		if engine.OverSSH != spec.SSHNever && engine.OpenRemote == nil {
			t.Errorf("a %s site may have a host, and has no OpenRemote", engine.Kind)
		}
	}
}

func TestEachKeyHasOneMeaning(t *testing.T) {
	forms := map[string]spec.KeyForm{}
	for _, key := range config.SiteKeys(Specs()) {
		if _, taken := forms[key.Name]; taken {
			t.Errorf("an engine's own key %s is already a key of every site", key.Name)
		}
		forms[key.Name] = key.Form
	}
	for _, engine := range all {
		for _, option := range engine.Options {
			if forms[option.Name] != option.Form {
				t.Errorf("%s gives the key %s another form than an earlier engine does", engine.Kind, option.Name)
			}
		}
	}
}

func TestDefaultsFollowTheKind(t *testing.T) {
	for keys, want := range map[string]string{
		"":                               "host= shared=true images=false",
		"kind = 'ssh'":                   "host=a shared=false images=false",
		"kind = 'slurm'":                 "host= shared=true images=false",
		"kind = 'slurm'\nhost = 'login'": "host=login shared=false images=false",
		"kind = 'kubernetes'":            "host= shared=false images=true",
	} {
		sites, err := config.ReadSites("sites.toml", strings.NewReader("[sites.a]\n"+keys), Specs())
		if err != nil {
			t.Fatal(err)
		}
		site := sites[0]
		if got := fmt.Sprintf("host=%s shared=%t images=%t", site.Host, site.Shared, site.Complete(model.Supply{}).Images); got != want {
			t.Errorf("%q gives %s, want %s", keys, got, want)
		}
	}
}
