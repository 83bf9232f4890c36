package v13

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/gob"
	"encoding/json"
)

// Submission is a series' template, which was stored with gob.
type Submission struct {
	Name, Key, Token, Notify string
	Command, Export, In, Out []exact
	Dir                      exact
	Env, After               []string
	Sweep                    sweep
	Spec                     jobSpec
	OnlyNew, DryRun          bool
	Steps                    []step
}

type step struct {
	Submission
	Place string
	After []int
	Vars  []string
}

// sweep has the same keys in both forms.
type sweep struct {
	Array []struct {
		First int64 `json:"first"`
		Last  int64 `json:"last"`
		Step  int64 `json:"step"`
		Width int   `json:"width,omitempty"`
	} `json:"array,omitempty"`
	Columns []string   `json:"columns,omitempty"`
	Rows    [][]string `json:"rows,omitempty"`
	Split   *struct {
		First int64   `json:"first"`
		Last  int64   `json:"last"`
		Ends  []int64 `json:"ends,omitempty"`
	} `json:"split,omitempty"`
	Variables []string `json:"variables,omitempty"`
}

type jobSpec struct {
	Needs                                     resources
	Takes                                     struct{ Low, High int64 }
	Timeout, SaveEvery                        int64
	Late, Image, SaveCue                      string
	Confidence                                float64
	RequirePromise, PreferCost, Backups, Once bool
	Sites, Labels                             []string
	Retries, MaxFails                         int

	// The daemon set the rest anew for each run, so they are not carried over.
	Kind, User                    string
	Tasks, Steps                  int
	NotBefore, Deadline, Pipeline int64
	After                         []int64
	Rooted, Checkpoints           bool
	MovedTo                       map[int]string
	CheckpointCost                int64
	InputBytes, OutputBytes       int64
	Split                         []struct {
		Site  string
		Tasks int
		Speed float64
	}
}

// setToken moves a series' token from its template to its progress. A token that
// is younger than the series' first run only has the name of one that was revoked.
const setToken = `UPDATE series SET progress = json_set(progress, '$.token', ?2, '$.revoked', json(iif(
	(SELECT created FROM tokens WHERE name = ?2) > (SELECT submitted FROM submissions WHERE job = series.id), 'true', 'false')))
	WHERE id = ?1`

func convertSeries(ctx context.Context, tx *sql.Tx, id string, template []byte) error {
	var old Submission
	if err := gob.NewDecoder(bytes.NewReader(template)).Decode(&old); err != nil {
		return err
	}
	converted, err := json.Marshal(old.job())
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, "UPDATE series_templates SET template = ? WHERE series = ?", converted, id); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, setToken, id, old.Token)
	return err
}

// job returns the submission as the API takes one.
func (s Submission) job() object {
	var steps []object
	for _, step := range s.Steps {
		steps = append(steps, object{"job": step.job(), "after": step.After, "vars": step.Vars, "place": step.Place})
	}
	spec := s.Spec
	job := object{
		"name": s.Name, "command": s.Command, "dir": s.Dir, "export": s.Export, "in": s.In, "out": s.Out,
		"sweep": s.Sweep, "notify": s.Notify, "steps": steps,
		"cpus": spec.Needs.CPUs, "memory_bytes": spec.Needs.Memory, "gpus": spec.Needs.GPUs,
		"sites": spec.Sites, "labels": spec.Labels, "image": spec.Image,
		"timeout_seconds": seconds(spec.Timeout), "late_rule": spec.Late,
		"confidence": spec.Confidence, "require_promise": spec.RequirePromise,
		"retries": spec.Retries, "max_fails": spec.MaxFails, "once": spec.Once, "backups": spec.Backups,
		"checkpoint": spec.SaveCue, "checkpoint_seconds": seconds(spec.SaveEvery),
	}
	if spec.Takes.High > 0 {
		job["takes"] = object{"low_seconds": seconds(spec.Takes.Low), "high_seconds": seconds(spec.Takes.High)}
	}
	if spec.PreferCost {
		job["prefer"] = "cost"
	}
	return job
}

func seconds(milliseconds int64) float64 { return float64(milliseconds) / 1000 }
