package spec_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/spec/spectest"
)

// checked checks a job that runs fit in /, and has the keys in JSON besides.
func checked(keys string) (spec.Job, spec.Variables, error) {
	job := spec.Job{Command: []string{"fit", "nightly.toml"}, Dir: "/"}
	if err := json.Unmarshal([]byte("{"+keys+"}"), &job); err != nil {
		return job, nil, err
	}
	return job.Checked()
}

const fetch = `{"job": {"name": "fetch", "command": ["get"], "dir": "/"}}`

func TestAJobIsCheckedAndGivenItsDefaultsInOnePlace(t *testing.T) {
	spectest.Examples{
		``:                                       "1 run  [] []",
		`"checkpoint": "sigusr1", "cpus": 4`:     "4 run USR1 [] []",
		`"env": ["A=1", "B=2", "A=3"]`:           "1 run  [B=2 A=3] []",
		`"env": ["A=1"], "export": ["A"]`:        "1 run  [A=1] [A=1]",
		`"env": ["DULY_JOB=7"]`:                  "1 run  [] []",
		`"env": ["secret"]`:                      "!variable 1 of the environment is not NAME=VALUE",
		`"dir": "here"`:                          "!is not an absolute path",
		`"confidence": 1`:                        "!must lie between 0 and 1",
		`"checkpoint_seconds": 60`:               "!needs a signal to send",
		`"only_new": true`:                       "!add --name",
		`"steps": [` + fetch + `,` + fetch + `]`: "!step fetch: each step needs a name of its own",
		`"steps": [{"job": {"name": "a"}, "place": "line 3"}]`: "!line 3: there is no command to run",
	}.Check(t, func(keys string) (string, error) {
		job, variables, err := checked(keys)
		return fmt.Sprintf("%d %s %s %s %s", job.CPUs, job.LateRule, job.Checkpoint, variables.All(), variables.Exported()), err
	})
}

func TestAStepTakesItsNameAndDeadlineFromItsPipeline(t *testing.T) {
	pipeline, _, err := checked(`"deadline": "2030-01-01T00:00:00Z", "steps": [` + fetch + `]`)
	if err != nil {
		t.Fatal(err)
	}
	step, scheduled := pipeline.StepJob(0)
	if step.Name != "nightly/fetch" || scheduled.Deadline != pipeline.Deadline.Model() || scheduled.Kind != `["get"]` || scheduled.Needs.CPUs != 1 {
		t.Errorf("the step %s is scheduled as %+v", step.Name, scheduled)
	}
	if again, _, err := pipeline.Checked(); err != nil || !reflect.DeepEqual(again, pipeline) {
		t.Errorf("a second check gives %+v, %v", again, err)
	}
}
