package gc

import (
	"reflect"
	"testing"

	"github.com/duly-scheduler/duly/internal/input/config"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

func TestAgesComeFromTheRequestThenTheSettingsThenTheDefault(t *testing.T) {
	days := func(n model.Duration) *model.Duration { return new(n * model.Day) }
	for name, c := range map[string]struct {
		request    Request
		keep, want config.Retention
	}{
		"nothing is set": {
			want: config.Retention{Jobs: days(30), Logs: days(30), Checkpoints: days(30), Remote: days(30)},
		},
		"the age of jobs stands in for the others": {
			keep: config.Retention{Jobs: days(7), Remote: days(1)},
			want: config.Retention{Jobs: days(7), Logs: days(7), Checkpoints: days(7), Remote: days(1)},
		},
		"a job is kept for as long as its logs": {
			keep: config.Retention{Logs: days(90)},
			want: config.Retention{Jobs: days(90), Logs: days(90), Checkpoints: days(30), Remote: days(30)},
		},
		"the request names an age and a kind": {
			request: Request{OlderThan: days(2), Only: []Kind{Logs}},
			keep:    config.Retention{Logs: days(90)},
			want:    config.Retention{Logs: days(2)},
		},
	} {
		if got := c.request.ages(c.keep); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: the ages are %+v, want %+v", name, got, c.want)
		}
	}
}
