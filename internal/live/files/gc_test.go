package files

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestSweepSparesWhatIsYoungOrMayBeNeeded(t *testing.T) {
	spools := t.TempDir()
	depot := SiteDirAmong(spools, "lab")
	put := func(path string, age time.Duration) {
		then := time.Now().Add(-age)
		for _, err := range []error{
			os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("12345"), 0o600),
			os.Chtimes(path, then, then), os.Chtimes(filepath.Dir(path), then, then),
		} {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	put(depot.input("aa"), 2*InputRetention)
	put(depot.input("bb"), InputRetention/2)
	put(depot.input("cc"), 0)
	put(spools+"/1/journal", time.Hour) // live
	put(spools+"/2/journal", time.Hour)
	put(spools+"/3/journal", 0)
	put(spools+"/4/journal", time.Hour) // asked for since

	sweeping := Cleanup{Age: time.Minute, Last: 3}
	sweeping.Live = append(sweeping.Live, 1)
	for _, step := range []struct {
		dryRun, idle bool
		taken, left  int
	}{{true, true, 2, 3}, {false, false, 1, 2}, {false, true, 1, 1}} {
		sweeping.DryRun, sweeping.Idle = step.dryRun, step.idle
		answer, err := depot.clean(sweeping)
		left, _ := os.ReadDir(depot.inputs())
		if err != nil || answer.Freed.Items != step.taken || len(left) != step.left || !slices.Equal(answer.Strays, []Stray{{2, 5}}) {
			t.Errorf("%+v: took %+v, left %v, found %v, and failed with %v", step, answer.Freed, left, answer.Strays, err)
		}
	}
}
