package option

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/spec"
)

// A new option whose type has no reader, or that lacks its help, fails here.
func TestEveryOptionHasHelpAndRefusesAnEmptyValue(t *testing.T) {
	for _, o := range All() {
		if err := new(Draft).Set(o.Name, ""); err == nil || o.Help == "" {
			t.Errorf("--%s has the help %q, and an empty value gives %v", o.Name, o.Help, err)
		}
	}
}

func TestOptionsBecomeTheKeysOfASubmission(t *testing.T) {
	var d Draft
	for _, given := range [][2]string{
		{"takes", "1m..2m"}, {"timeout", "90s"}, {"prefer", "Cost"}, {"cpus", "2"}, {"memory", "1K"}, {"site", "a, b"}, {"site", "c"},
		{"array", "1-2"}, {"array", "5"}, {"once", "true"}, {"in", "x,\xff"}, {"env", "SEED={i}"}, {"dir", "/"},
	} {
		if err := d.Set(given[0], given[1]); err != nil {
			t.Fatalf("%q: %v", given, err)
		}
	}
	if err := d.Complete([]string{"fit"}); err != nil {
		t.Fatal(err)
	}
	const want = `{"command":["fit"],"takes":{"low_seconds":60,"high_seconds":120},"timeout_seconds":90,"prefer":"cost","cpus":2,"memory_bytes":1024,` +
		`"sites":["a","b","c"],"sweep":{"array":[{"first":1,"last":2,"step":1},{"first":5,"last":5,"step":1}],"variables":["SEED"]},` +
		`"once":true,"in":[{"base64":"eCz/"}],"env":["SEED={i}"],"export":["SEED"],"dir":"/"}`
	if got, err := json.Marshal(d.Job); err != nil || string(got) != want {
		t.Errorf("the job is %s, %v", got, err)
	}
	var arrived spec.Job
	if err := json.Unmarshal([]byte(want), &arrived); err != nil || !reflect.DeepEqual(arrived, d.Job) {
		t.Errorf("the job arrives as %+v, %v", arrived, err)
	}
}

func TestADayAloneStartsAtItsBeginningAndIsDueAtItsEnd(t *testing.T) {
	var d Draft
	day := time.Now().AddDate(0, 0, 2).Format(time.DateOnly)
	if err := errors.Join(d.Set("not-before", day), d.Set("by", day)); err != nil {
		t.Fatal(err)
	}
	if from, by := d.NotBefore.Format(time.DateTime), d.Deadline.Format(time.DateTime); from != day+" 00:00:00" || by != day+" 23:59:59" {
		t.Errorf("the window is from %s to %s", from, by)
	}
}
