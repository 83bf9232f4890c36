package proc

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// FileWrittenIn returns a file that a process has open for writing within a
// folder, or "" if it has none. The folder's path must be absolute and hold no link.
func FileWrittenIn(pid int, folder string) string {
	links := fmt.Sprintf("/proc/%d/fd", pid)
	descriptors, _ := os.ReadDir(links) // A process that has ended has none.
	for _, descriptor := range descriptors {
		if path := writtenFile(filepath.Join(links, descriptor.Name())); strings.HasPrefix(path, folder+"/") {
			return path
		}
	}
	return ""
}

// HeldBySignal reports whether a signal has stopped a process.
func HeldBySignal(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)) // It is empty if the process has ended.
	return bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" T"))
}
