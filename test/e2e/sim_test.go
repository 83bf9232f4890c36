package e2e

import (
	"encoding/json"
	"io/fs"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// shared returns the path of real data, or of a tool, that lies beside the repository.
func (u *user) shared(name string) string {
	u.t.Helper()
	path, err := filepath.Abs(filepath.Join(root, "../shared", name))
	u.check(err)
	if _, err := os.Stat(path); err != nil {
		u.t.Skipf("the real data is absent: %v", err)
	}
	return path
}

// The checker shares no code with duly. It refuses a run in which something impossible happened.
func TestAnOutsideCheckerAcceptsRunsAndAgreesOnTheirScores(t *testing.T) {
	t.Parallel()
	for _, run := range []struct {
		scenario, policy string
		mostMissed       float64 // a fifth above what an independent simulator found; 1 where it has no such policy
	}{
		{"lab-kth", "edf", 1.2 * 0.036},
		{"lab-hpc2n", "edf", 1.2 * 0.063},
		{"spot-ctc", "sjf", 1.2 * 0.079},
		{"cluster-ctc", "duly", 1},
	} {
		t.Run(run.scenario+"/"+run.policy, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, "")
			dir := u.shared("data/scenarios/" + run.scenario)
			var err error
			u.bin, err = buildPlain() // one policy replays in one goroutine
			u.check(err)
			ours := decode[[]map[string]json.RawMessage](u, u.duly("sim", dir+"/jobs.csv", "--sites", dir+"/sites.toml", "--outages", dir+"/outages.csv",
				"--late", "stop", "--policy", run.policy, "--out", ".", "--json"))[0]
			output, err := exec.Command(u.shared("tools/check-run"), dir, filepath.Join(u.dir, run.policy)).CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			theirs := decode[map[string]float64](u, string(output))
			for name, want := range theirs {
				const rounding = 0.000051 // it prints four places
				if got := decode[*float64](u, string(ours[name])); got == nil || math.Abs(*got-want) > rounding {
					t.Errorf("%s is %s, and the checker finds %v", name, ours[name], want)
				}
			}
			if missed, scored := theirs["missed"]; !scored || missed > run.mostMissed {
				t.Errorf("want at most %.3f missed, in %s", run.mostMissed, output)
			}
		})
	}
}

func TestTheSameSeedGivesTheSameFiles(t *testing.T) {
	t.Parallel()
	u := newUser(t, "")
	files := func(seed, cpus string) map[string]string {
		out := t.TempDir()
		p := u.prepare("sim", "example", "--policy", "duly,random,ahswdg,conservative", "--seed", seed, "--json", "--out", out)
		p.Env = append(p.Env, "GOMAXPROCS="+cpus)
		u.check(p.Start())
		found := map[string]string{"stdout": p.exits(0).stdout.String()}
		u.check(fs.WalkDir(os.DirFS(out), ".", func(name string, _ fs.DirEntry, err error) error {
			if data, err := os.ReadFile(filepath.Join(out, name)); err == nil {
				found[name] = string(data)
			}
			return err
		}))
		return found
	}
	first := files("7", "1")
	if len(first) != 14 {
		t.Fatalf("there are %d outputs, want stdout, a report and three files for each policy", len(first))
	}
	if !maps.Equal(first, files("7", "4")) {
		t.Error("one seed gave two results")
	}
	if maps.Equal(first, files("8", "4")) {
		t.Error("the seed makes no difference")
	}
}
