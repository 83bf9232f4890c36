package daemon

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/duly-scheduler/duly/internal/live/home"
	"github.com/duly-scheduler/duly/internal/live/process"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// inheritance is all that a job's tasks get from its submitter.
type inheritance struct {
	Variables []string         `json:"-"` // bytes, which JSON would spoil
	Process   process.Settings `json:"process"`
	Token     string           `json:"token,omitempty"` // whose secrets the variables hold; "" for the daemon's owner
}

func (s *Submission) inheritance() inheritance {
	return inheritance{Variables: s.Env, Process: s.Process, Token: *cmp.Or(s.envToken, &s.Token)}
}

// environments is the folder of what jobs inherit, each until it is done or gc
// removes it. That holds secrets, so it stays out of the store, where a deleted
// row can linger. Each job has a file for its owner alone, in which a zero byte
// ends each entry. The entries are the variables, after one that begins with settingsMark.
type environments string

// settingsMark precedes the rest of an inheritance, as JSON. No name begins with it.
const settingsMark = "==settings "

func (e environments) path(job model.JobID) string { return filepath.Join(string(e), fmt.Sprint(job)) }

// save puts a job's environment on disk, in place of any earlier one.
func (e environments) save(job model.JobID, env inheritance) error {
	settings, err := json.Marshal(env)
	if err != nil {
		return err
	}
	packed := append([]byte(settingsMark), append(settings, 0)...)
	for _, variable := range env.Variables {
		packed = append(append(packed, variable...), 0)
	}
	draft := e.path(job) + ".new"
	err = writeSynced(draft, packed)
	if err == nil {
		err = publish(draft, e.path(job))
	}
	if err != nil {
		return fmt.Errorf("keep the job's environment: %w", home.Explain(errors.Join(err, os.RemoveAll(draft))))
	}
	return nil
}

func (e environments) load(job model.JobID) (env inheritance, err error) {
	packed, err := os.ReadFile(e.path(job))
	if err != nil {
		return env, err
	}
	entries := string(packed)
	if rest, marked := strings.CutPrefix(entries, settingsMark); marked {
		var settings string
		settings, entries, _ = strings.Cut(rest, "\x00")
		err = json.Unmarshal([]byte(settings), &env)
	}
	env.Variables = strings.FieldsFunc(entries, func(r rune) bool { return r == 0 })
	return env, err
}

func (e environments) erase(job model.JobID) error { return os.RemoveAll(e.path(job)) }

// keepOnly erases the environments that are not wanted, and the drafts that a killed daemon left behind.
func (e environments) keepOnly(wanted func(model.JobID) bool) error {
	files, err := os.ReadDir(string(e))
	for _, file := range files {
		if id, notID := strconv.ParseInt(file.Name(), 10, 64); notID != nil || !wanted(model.JobID(id)) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(string(e), file.Name())))
		}
	}
	return err
}

// inheritable returns what a job's tasks inherit of env: the last value of each
// variable, without those that describe a submitter that is itself a task.
// Those that export names bear exportMark.
func inheritable(env, export []string) ([]string, error) {
	if err := spec.CheckEnvironment(env); err != nil {
		return nil, badInput(err)
	}
	var kept []string
	seen := map[string]bool{}
	for i, variable := range slices.Backward(env) {
		name, _, ok := strings.Cut(variable, "=")
		if !ok || strings.ContainsRune(variable, 0) {
			// Its text may be a secret.
			return nil, refuse(ErrBadInput, "variable %d of the environment is not NAME=VALUE, or holds a zero byte", i+1)
		}
		if !seen[name] && !describesTask(name) && name != "" {
			if slices.Contains(export, name) {
				variable = exportMark + variable
			}
			kept = append(kept, variable)
		}
		seen[name] = true
	}
	slices.Reverse(kept)
	return kept, nil
}

// exportMark precedes a kept variable that may leave this machine. No name begins with it.
const exportMark = "="

// environment is what a job's tasks get on this machine, and away from it.
type environment struct {
	here, away []string
	process    process.Settings
}

func divideEnv(kept inheritance) environment {
	env := environment{process: kept.Process}
	for _, variable := range kept.Variables {
		variable, exported := strings.CutPrefix(variable, exportMark)
		if env.here = append(env.here, variable); exported {
			env.away = append(env.away, variable)
		}
	}
	return env
}

func describesTask(name string) bool {
	switch name {
	case "DULY_JOB", "DULY_TASK", "DULY_ATTEMPT", "DULY_SITE", "DULY_CPUS", "DULY_DEADLINE",
		"DULY_PROGRESS", "DULY_MARK", "DULY_PID_FILE", "DULY_SAVE_DIR", "DULY_RESUME_DIR":
		return true
	}
	return strings.HasPrefix(name, "DULY_PARAM_")
}
