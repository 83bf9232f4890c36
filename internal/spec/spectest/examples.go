// Package spectest holds what the tests of readers and checks share.
package spectest

import (
	"strings"
	"testing"
)

// Examples maps what a user writes to what it means. A meaning that starts with
// "!" is a refusal, whose message holds the rest.
type Examples map[string]string

// Check fails the test for each example that read does not take as it should.
func (e Examples) Check(t *testing.T, read func(string) (string, error)) {
	t.Helper()
	for written, want := range e {
		got, err := read(written)
		cause, refused := strings.CutPrefix(want, "!")
		if refused != (err != nil) || refused && !strings.Contains(err.Error(), cause) || !refused && got != want {
			t.Errorf("%.200q gives %q, %v; want %q", written, got, err, want)
		}
	}
}
