package engines

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSSHIsAskedForAWaitingJobsProgram(t *testing.T) {
	t.Parallel()
	host := newHost(t)
	tools := t.TempDir()
	l := newLaptop(t, host.entry("lab", "setup = 'export PATH="+tools+":$PATH'", installed()))
	l.duly("run", "--site", "lab", "--by", "9h", "--not-before", "6h", "--takes", "1m", "--", "fit-model")
	until(t, "the program is found missing", func() bool {
		return strings.Contains(l.why(), `program "fit-model" is missing or not executable on site lab`)
	})

	must(t, os.WriteFile(filepath.Join(tools, "fit-model"), []byte("#!/bin/sh\n"), 0o700))
	until(t, "the doubt lifts", func() bool { return strings.Contains(l.duly("ls"), " promised, ") })
}
