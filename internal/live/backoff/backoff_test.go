package backoff

import (
	"context"
	"slices"
	"testing"
	"time"
)

func TestDelayDoublesUpToMaxAndStartsOverAfterReset(t *testing.T) {
	b := Backoff{First: 2, Max: 5}
	got := []time.Duration{b.Delay(), b.Next(), b.Next(), b.Next(), b.Next(), b.Delay()}
	b.Reset()
	got = append(got, b.Delay(), b.Next())
	if want := []time.Duration{0, 2, 4, 5, 5, 5, 0, 2}; !slices.Equal(got, want) {
		t.Errorf("the delays are %d, want %d", got, want)
	}
}

func TestWaitEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if b := (Backoff{First: time.Hour, Max: time.Hour}); b.Wait(ctx) {
		t.Error("Wait reports that its hour has passed")
	}
}
