package spectest

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Commands spells out what each task of a sweep runs.
func Commands(sweep spec.Sweep, command ...string) (string, error) {
	if err := sweep.Check(command); err != nil {
		return "", err
	}
	var tasks []string
	for i := range sweep.Len() {
		tasks = append(tasks, strings.Join(sweep.Expand(command, model.TaskNumber(i+1)), "|"))
	}
	return strings.Join(tasks, " / "), nil
}

// CheckStored holds a sweep to what the daemon asks of it, and to arriving there unchanged.
func CheckStored(t *testing.T, sweep spec.Sweep, command []string) {
	t.Helper()
	var arrived spec.Sweep
	sent, err := json.Marshal(sweep)
	if err := errors.Join(err, json.Unmarshal(sent, &arrived), sweep.Check(command)); err != nil || !reflect.DeepEqual(arrived, sweep) {
		t.Fatalf("%+v arrives as %+v, %v", sweep, arrived, err)
	}
}
