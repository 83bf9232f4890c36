package server

import (
	"testing"

	"github.com/duly-scheduler/duly/internal/live/query"
)

func TestASiteCheckIsAdvisedOnlyWhereItMayHelp(t *testing.T) {
	waiting, failing := query.Site{Trouble: "tasks wait to start"}, query.Site{CheckMayHelp: true}
	waiting.Name, failing.Name = "a", "b"
	remedies := remediesOf(query.Explanation{Sites: []query.Site{waiting, failing}})
	if len(remedies) != 1 || remedies[0].Command != "duly site check b" {
		t.Errorf("the remedies are %+v, want only a check of b", remedies)
	}
}
