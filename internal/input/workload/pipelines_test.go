package workload

import (
	"strings"
	"testing"
)

const pipelineHeader = "id,submit,runtime,job,after,pipeline\n"

func TestStepsOfAPipelineAreSubmittedTogether(t *testing.T) {
	const content = pipelineHeader + "a,0,1,,,p\nx,0,1,,,\ny,3,1,,b,\nb,5,1,,a;x,p\n"
	checkRows(t, content, "x at=0 run=1 cpus=1", "a at=0 run=1 cpus=1", "b at=0 run=1 cpus=1 from=5 after=x,a", "y at=3 run=1 cpus=1 after=b")
	if w, err := parse(content); err != nil || !w.HasPipelines || w.Rows[2].Extra().Pipeline != "p" {
		t.Errorf("read %+v, %v", w, err)
	}
}

func TestBrokenPipelinesAreRefused(t *testing.T) {
	for rows, want := range map[string]string{
		"a,0,1,j,,p\nb,0,1,j,,q\n":           `line 3: pipeline: the rows of job "j" differ`,
		"a,0,1,,,p\nx,0,1,,a,\nb,0,1,,x,p\n": `line 4: pipeline: another job would be submitted between the steps of "p"`,
	} {
		if _, err := parse(pipelineHeader + rows); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", rows, err, want)
		}
	}
}
