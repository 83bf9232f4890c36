package snakemake

import (
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

func TestReadJob(t *testing.T) {
	read := func(properties string) (Job, error) {
		return ReadJob("job.sh", strings.NewReader("#!/bin/sh\n# properties = {"+properties+"}\nexit 0\n"))
	}
	for properties, want := range map[string]Job{
		`"rule": "a", "threads": 4, "resources": {"mem_mb": 1000, "mem_mib": 954, "gpus": "2", "runtime": 90, "tmpdir": "/tmp"}`: {
			Rule: "a", Needs: model.Resources{CPUs: 4, Memory: 954 << 20, GPUs: 2}, Runtime: 90 * model.Minute,
		},
		`"groupid": "g", "resources": {"mem_mb": "<TBD>", "gpu": null, "runtime": "2h"}`: {Rule: "g", Runtime: 2 * model.Hour},
		`"rule": "NaN", "params": {"limit": -Infinity, "fill": [NaN, NaN]}`:              {Rule: "NaN"},
	} {
		if got, err := read(properties); got != want || err != nil {
			t.Errorf("%s gives %+v, %v", properties, got, err)
		}
	}
	for properties, want := range map[string]string{
		`"resources": {"gpu": "a100:2"}`:    `job.sh: the rule's gpu is "a100:2"`,
		`"resources": {"mem_mb": -1}`:       `job.sh: the rule's mem_mb is "-1"`,
		`"resources": {"runtime": "10:30"}`: `job.sh: the rule's runtime: "10:30" is ambiguous`,
		`"threads":`:                        "job.sh: cannot read its properties",
	} {
		if _, err := read(properties); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s gives the error %v", properties, err)
		}
	}
}
