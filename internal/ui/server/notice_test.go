package server

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/duly-scheduler/duly/internal/live/notice"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/spec"
)

func TestACommandHearsOfASeriesWithNoRun(t *testing.T) {
	address := notice.Address{To: `echo "$DULY_NOTICE $DULY_NOTICE_SERIES $DULY_NOTICE_NAME: $DULY_NOTICE_TEXT" >heard`, Dir: t.TempDir()}
	n := store.Notice{Kind: spec.NoticeAtRisk, Series: &store.NoticeSeries{ID: 7, Name: "nightly", Trouble: "no site suits it"}}
	if err := Deliver(t.Context(), address, n); err != nil {
		t.Fatal(err)
	}
	const want = "at_risk 7 nightly: Series 7 nightly is at risk, with no run booked: no site suits it. duly tries again each minute.\n"
	if got, err := os.ReadFile(filepath.Join(address.Dir, "heard")); string(got) != want {
		t.Errorf("it heard %q, want %q: %v", got, want, err)
	}
}
