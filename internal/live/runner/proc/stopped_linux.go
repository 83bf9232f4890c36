package proc

import (
	"bytes"
	"fmt"
	"os"
	"strings"
)

// Stopped reports whether each thread of a process is stopped or dead.
func Stopped(pid int) bool {
	folder := fmt.Sprintf("/proc/%d/task/", pid)
	threads, _ := os.ReadDir(folder) // It has none if it has ended.
	for _, thread := range threads {
		stat, _ := os.ReadFile(folder + thread.Name() + "/stat")
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) > statState && !strings.ContainsAny(fields[statState], "TtZX") {
			return false
		}
	}
	return true
}
