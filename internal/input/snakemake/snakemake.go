// Package snakemake reads what a Snakemake job script says of its job.
package snakemake

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"

	"github.com/duly-scheduler/duly/internal/input/tomlfile"
	"github.com/duly-scheduler/duly/internal/input/value"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

// maxJobScript is the largest job script, in bytes. A script names all its job's inputs, and a merge may have many.
const maxJobScript = 64 << 20

// Job is what a Snakemake job script says of its job. What it leaves out is zero.
type Job struct {
	Rule    string // For rules that run as one job, this is their group.
	Needs   model.Resources
	Runtime model.Duration
}

// ReadJob reads the line "# properties = {…}" of a job script. Errors call the file name.
func ReadJob(name string, r io.Reader) (Job, error) {
	script, err := io.ReadAll(io.LimitReader(r, maxJobScript+1))
	if err != nil {
		return Job{}, err
	}
	if len(script) > maxJobScript {
		return Job{}, fmt.Errorf("%s is larger than the limit of %d MiB", name, maxJobScript>>20)
	}
	for line := range strings.Lines(string(script)) {
		if properties, found := strings.CutPrefix(line, "# properties = "); found {
			job, err := parseProperties(properties)
			if err != nil {
				return Job{}, fmt.Errorf("%s: %w", name, err)
			}
			return job, nil
		}
	}
	return Job{}, fmt.Errorf("%s is not a Snakemake job script; one given to --jobscript needs the line `# properties = {properties}`", name)
}

// resources holds JSON values, since a rule may name any resource, with a number or a string.
type resources map[string]json.RawMessage

func parseProperties(line string) (Job, error) {
	var properties struct {
		Rule      string          `json:"rule"`
		Group     string          `json:"groupid"`
		Threads   json.RawMessage `json:"threads"`
		Resources resources       `json:"resources"`
	}
	if err := json.Unmarshal([]byte(pythonNumbers.ReplaceAllString(line, "${1}null")), &properties); err != nil {
		return Job{}, fmt.Errorf("cannot read its properties: %w", err)
	}
	has := properties.Resources
	cpus, cpusErr := resources{"threads": properties.Threads}.count("threads")
	gpus, gpusErr := has.count("gpu", "gpus", "nvidia_gpu")
	mebibytes, memoryErr := has.count("mem_mib", "mem_mb")
	runtime, runtimeErr := has.runtime()
	return Job{
		Rule:    cmp.Or(properties.Rule, properties.Group),
		Needs:   model.Resources{CPUs: cpus, GPUs: gpus, Memory: model.Bytes(mebibytes) << 20},
		Runtime: runtime,
	}, errors.Join(cpusErr, gpusErr, memoryErr, runtimeErr)
}

// pythonNumbers matches what Python writes for a rule's params, and JSON does not allow.
var pythonNumbers = regexp.MustCompile(`([ [])(?:NaN|-?Infinity)\b`)

// first returns the first of the names that has a value, and that value without quotes.
func (r resources) first(names ...string) (name, written string) {
	for _, name := range names {
		var quoted string
		written = string(r[name])
		if json.Unmarshal(r[name], &quoted) == nil {
			written = quoted
		}
		// Snakemake writes <TBD> for what depends on an input that does not exist yet.
		if written != "" && written != "<TBD>" {
			return name, written
		}
	}
	return "", "0"
}

func (r resources) count(names ...string) (int, error) {
	name, written := r.first(names...)
	if !value.BareNumber.MatchString(written) || wording.Digits(written) > tomlfile.MaxCount {
		return 0, fmt.Errorf("the rule's %s is %s; make it a number from 0 to %d", name, wording.Quote(written), tomlfile.MaxCount)
	}
	return int(math.Ceil(wording.Digits(written))), nil
}

func (r resources) runtime() (model.Duration, error) {
	name, written := r.first("runtime", "time_min")
	if value.BareNumber.MatchString(written) {
		written += "m"
	}
	runtime, err := value.ParseDurationOrZero(written)
	if err != nil {
		return 0, fmt.Errorf("the rule's %s: %w", name, err)
	}
	return runtime, nil
}
