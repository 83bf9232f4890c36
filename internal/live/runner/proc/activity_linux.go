package proc

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Inspect reads what a process is doing. Of a process that hides from its
// owner, as ssh-agent does, it finds no transfers and no files.
func Inspect(p Process) Activity {
	folder := fmt.Sprintf("/proc/%d/", p.PID)
	activity := Activity{Process: p}
	counters, _ := os.ReadFile(folder + "io")
	for line := range strings.Lines(string(counters)) {
		switch name, value, _ := strings.Cut(strings.TrimSpace(line), ": "); name {
		case "rchar":
			activity.Read = number(value)
		case "wchar":
			activity.Written = number(value)
		}
	}
	descriptors, _ := os.ReadDir(folder + "fd")
	for _, descriptor := range descriptors {
		if path := writtenFile(filepath.Join(folder, "fd", descriptor.Name())); path != "" {
			activity.Writes = path
			break
		}
	}
	return activity
}

// writtenFile returns the path of the file behind a link in /proc/PID/fd, if
// it is a regular file that has a name and is open for writing.
func writtenFile(link string) string {
	const ownerWrites fs.FileMode = 0o200 // The link's own mode tells how the file was opened.
	opened, err := os.Lstat(link)
	if err != nil || opened.Mode()&ownerWrites == 0 {
		return ""
	}
	var file syscall.Stat_t
	if err := syscall.Stat(link, &file); err != nil || file.Mode&syscall.S_IFMT != syscall.S_IFREG || file.Nlink == 0 {
		return ""
	}
	path, _ := os.Readlink(link)
	if !filepath.IsAbs(path) {
		return "" // It is one of the kernel's own objects, such as an eventfd.
	}
	return path
}
