package workload

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

func parse(content string) (*Workload, error) { return Parse("log", strings.NewReader(content)) }

// describe returns a line for each row, with what is not zero, and then for each reason to skip.
func describe(w *Workload) (lines []string) {
	for _, r := range w.Rows {
		m := r.Extra()
		var after []string
		for _, parent := range m.After {
			after = append(after, w.Rows[parent].ID)
		}
		lines = append(lines, fmt.Sprintf("%s at=%s run=%s cpus=%d", r.ID, seconds(r.Submit), seconds(r.Runtime), r.CPUs)+
			cellIf(r.Estimate > 0, " limit="+seconds(r.Estimate))+cellIf(r.User+r.Name != "", " who="+r.User+"/"+r.Name)+
			cellIf(r.NotBefore > r.Submit, " from="+seconds(r.NotBefore))+cellIf(r.Deadline != model.Never, " by="+seconds(r.Deadline))+
			cellIf(m.Memory > 0, " memory="+amount(m.Memory>>20)+"M")+cellIf(m.GPUs > 0, " gpus="+amount(m.GPUs))+
			cellIf(m.Checkpoints, " save="+seconds(m.CheckpointCost))+cellIf(m.InputBytes > 0, " in="+amount(m.InputBytes))+
			cellIf(m.OutputBytes > 0, " out="+amount(m.OutputBytes))+cellIf(m.Backups, " backups")+
			cellIf(m.Job != "", " job="+m.Job)+cellIf(after != nil, " after="+strings.Join(after, ",")))
	}
	for _, s := range w.Skipped {
		lines = append(lines, fmt.Sprintf("%d %s, from %s", s.Rows, s.Reason, s.First))
	}
	return lines
}

func checkRows(t *testing.T, content string, want ...string) {
	t.Helper()
	w, err := parse(content)
	if err != nil {
		t.Errorf("%.200q: %v", content, err)
		return
	}
	checkContract(t, w)
	checkRoundTrip(t, w)
	if got, want := strings.Join(describe(w), "\n"), strings.Join(want, "\n"); got != want {
		t.Errorf("%.200q: got\n%s\nwant\n%s", content, got, want)
	}
}

func checkError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

// checkContract holds a workload to what its type promises the simulator.
func checkContract(t *testing.T, w *Workload) {
	t.Helper()
	begun := map[string]bool{}
	for i, r := range w.Rows {
		before, job := w.Rows[max(i-1, 0)], r.Extra().Job
		if r.ID == "" || r.Runtime <= 0 || r.CPUs <= 0 || r.Estimate < 0 || r.Submit < max(before.Submit, 0) || r.NotBefore < r.Submit {
			t.Fatalf("row %d is out of range or order: %+v", i, r)
		}
		if job != "" && begun[job] && (before.Extra().Job != job || before.Submit != r.Submit) {
			t.Fatalf("row %d lies apart from its job %q", i, job)
		}
		begun[job] = true
		for _, parent := range r.Extra().After {
			if parent >= i || job != "" && w.Rows[parent].Extra().Job == job {
				t.Fatalf("row %d comes after row %d", i, parent)
			}
		}
	}
}

func checkRoundTrip(t *testing.T, w *Workload) {
	t.Helper()
	var file bytes.Buffer
	if err := WriteCSV(&file, w.Rows); err != nil {
		t.Fatal(err)
	}
	if again, err := parse(file.String()); err != nil || !reflect.DeepEqual(again.Rows, w.Rows) {
		t.Errorf("this does not read back the same (%v):\n%.2000s", err, &file)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{everyColumn, pipeline, swfLog, gwfLog, sacctLog, sacctJSONLog, gzipOf(swfLog)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		if w, err := parse(content); err == nil {
			checkContract(t, w)
		} else if !strings.Contains(err.Error(), "log") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
