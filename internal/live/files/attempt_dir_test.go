package files

import (
	"os"
	"testing"
)

func TestRemoveTakesAHalfPreparedFolder(t *testing.T) {
	r := newRig(t, "true")
	r.run(r.attempt("", ""), "mkdir -p ../../.duly-part-1-42/work ../../.duly-part-1.saves-42 ../../.duly-part-11-42")
	_, err := r.site.Serve(t.Context(), Request{Op: Remove, Worker: 1, Attempt: 1})
	r.must(err)
	if left, err := os.ReadDir(r.site.workerDir(1)); err != nil || len(left) != 1 || left[0].Name() != ".duly-part-11-42" {
		t.Errorf("%v is left (%v), want only another attempt's draft", left, err)
	}
}
