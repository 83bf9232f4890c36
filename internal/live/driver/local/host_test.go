package local

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

func TestARunnerOnAnotherMachineIsNeitherJudgedNorSignalled(t *testing.T) {
	workdir := t.TempDir()
	site, err := OpenHost(driver.RemoteSite{Site: spec.Site{SiteSpec: model.SiteSpec{Name: "lab"}}, Dir: filepath.Join(workdir, "me", "lab"), Runner: []string{"true"}})
	if err != nil {
		t.Fatal(err)
	}
	// The bystander has the pid that the runner has on its own machine.
	bystander := exec.Command("sleep", "60")
	bystander.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := bystander.Start(); err != nil {
		t.Fatal(err)
	}
	spool := filepath.Join(workdir, "me", ".spools", "1")
	if err := os.MkdirAll(spool, 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"runner.json": `{"site": "lab", "token": "x", "machine": {"name": "login2.invalid", "boot": "other"}}`,
		"runner.lock": fmt.Sprint(bystander.Process.Pid),
	} {
		if err := os.WriteFile(filepath.Join(spool, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	statuses, err := site.Observe(t.Context(), []model.WorkerID{1, 2})
	if _, judged := statuses[1]; judged || len(statuses) != 1 || !strings.Contains(fmt.Sprint(err), "always leads to login2.invalid") {
		t.Errorf("Observe gave %v, %v", statuses, err)
	}
	if _, err := site.Capacity(t.Context()); !strings.Contains(fmt.Sprint(err), "always leads to login2.invalid") {
		t.Errorf("the site's trouble is %v", err)
	}
	if err := site.Release(t.Context(), 1); err == nil {
		t.Error("the worker was released")
	}
	_ = bystander.Process.Signal(syscall.SIGTERM)
	if err := bystander.Wait(); !strings.Contains(fmt.Sprint(err), "terminated") {
		t.Errorf("the bystander ended with %v", err)
	}
}
