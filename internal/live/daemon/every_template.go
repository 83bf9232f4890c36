package daemon

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// template is what every run of a series submits, as it is stored. Its keys are
// those of a submission to the API. The environment and the token are kept apart.
type template struct {
	Name            string            `json:"name,omitempty"`
	Command         []exact           `json:"command"`
	Dir             exact             `json:"dir,omitempty"`
	Export          []exact           `json:"export,omitempty"`
	In              []exact           `json:"in,omitempty"`
	Out             []exact           `json:"out,omitempty"`
	Sweep           spec.Sweep        `json:"sweep,omitzero"`
	Notify          spec.Recipient    `json:"notify,omitempty"`
	Steps           []templateStep    `json:"steps,omitempty"`
	Takes           templateEstimate  `json:"takes,omitzero"`
	Timeout         float64           `json:"timeout_seconds,omitempty"`
	LateRule        model.LateRule    `json:"late_rule,omitempty"`
	Confidence      float64           `json:"confidence,omitempty"`
	RequirePromise  bool              `json:"require_promise,omitempty"`
	Prefer          string            `json:"prefer,omitempty"`
	CPUs            int               `json:"cpus,omitempty"`
	Memory          model.Bytes       `json:"memory_bytes,omitempty"`
	GPUs            int               `json:"gpus,omitempty"`
	Sites           []model.SiteName  `json:"sites,omitempty"`
	Labels          []string          `json:"labels,omitempty"`
	Image           string            `json:"image,omitempty"`
	Retries         int               `json:"retries,omitempty"`
	MaxFails        int               `json:"max_fails,omitempty"`
	Checkpoint      model.SaveTrigger `json:"checkpoint,omitempty"`
	CheckpointEvery float64           `json:"checkpoint_seconds,omitempty"`
	Once            bool              `json:"once,omitempty"`
	Backups         bool              `json:"backups,omitempty"`
}

type templateStep struct {
	Job   template `json:"job"`
	After []int    `json:"after,omitempty"`
	Vars  []string `json:"vars,omitempty"`
	Place string   `json:"place,omitempty"`
}

type templateEstimate struct {
	Low  float64 `json:"low_seconds"`
	High float64 `json:"high_seconds"`
}

func templateOf(s Submission) template {
	j := s.Spec
	t := template{
		Name: s.Name, Command: retype[exact](s.Command), Dir: exact(s.Dir), Export: retype[exact](s.Export),
		In: retype[exact](s.In), Out: retype[exact](s.Out), Sweep: s.Sweep, Notify: s.Notify,
		Takes: templateEstimate{j.Takes.Low.Seconds(), j.Takes.High.Seconds()}, Timeout: j.Timeout.Seconds(),
		LateRule: j.Late, Confidence: j.Confidence, RequirePromise: j.RequirePromise,
		CPUs: j.Needs.CPUs, Memory: j.Needs.Memory, GPUs: j.Needs.GPUs, Sites: j.Sites, Labels: j.Labels, Image: j.Image,
		Retries: j.Retries, MaxFails: j.MaxFails, Checkpoint: j.SaveCue, CheckpointEvery: j.SaveEvery.Seconds(),
		Once: j.Once, Backups: j.Backups,
	}
	if j.PreferCost {
		t.Prefer = "cost"
	}
	for _, step := range s.Steps {
		t.Steps = append(t.Steps, templateStep{Job: templateOf(step.Submission), After: step.After, Vars: step.Vars, Place: step.Place})
	}
	return t
}

func (t template) submission() Submission {
	s := Submission{
		Name: t.Name, Command: retype[string](t.Command), Dir: string(t.Dir), Export: retype[string](t.Export),
		In: retype[string](t.In), Out: retype[string](t.Out), Sweep: t.Sweep, Notify: t.Notify,
		Spec: model.JobSpec{
			Takes: model.Estimate{Low: model.Seconds(t.Takes.Low), High: model.Seconds(t.Takes.High)}, Timeout: model.Seconds(t.Timeout),
			Late: t.LateRule, Confidence: t.Confidence, RequirePromise: t.RequirePromise, PreferCost: t.Prefer == "cost",
			Needs: model.Resources{CPUs: t.CPUs, Memory: t.Memory, GPUs: t.GPUs}, Sites: t.Sites, Labels: t.Labels, Image: t.Image,
			Retries: t.Retries, MaxFails: t.MaxFails, SaveCue: t.Checkpoint, SaveEvery: model.Seconds(t.CheckpointEvery),
			Once: t.Once, Backups: t.Backups,
		},
	}
	for _, step := range t.Steps {
		s.Steps = append(s.Steps, Step{Submission: step.Job.submission(), After: step.After, Vars: step.Vars, Place: step.Place})
	}
	return s
}

func retype[To, From ~string](texts []From) (list []To) {
	for _, text := range texts {
		list = append(list, To(text))
	}
	return list
}

// exact is text that is written as {"base64": "…"} unless it is UTF-8.
type exact string

type base64Text struct {
	Bytes []byte `json:"base64"`
}

func (e exact) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(e)) {
		return json.Marshal(string(e))
	}
	return json.Marshal(base64Text{[]byte(e)})
}

func (e *exact) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, (*string)(e))
	}
	var text base64Text
	err := json.Unmarshal(data, &text)
	*e = exact(text.Bytes)
	return err
}
