package runner

import (
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/live/spool"
)

func TestARestartOfTheMachineIsToldFromTheDeathOfARunner(t *testing.T) {
	dir := spool.Dir(t.TempDir())
	if Crashed(dir) {
		t.Error("a runner whose files are gone is taken to have died by itself")
	}
	for launched, want := range map[time.Time]bool{time.Now(): true, time.Unix(1, 0): false} {
		c := config{Launched: instant(launched)}
		if err := c.write(dir); err != nil {
			t.Fatal(err)
		}
		if got := Crashed(dir); got != want {
			t.Errorf("for a runner launched at %v, got %t", launched, got)
		}
	}
}
