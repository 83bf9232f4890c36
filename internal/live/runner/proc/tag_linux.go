package proc

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// TagChildren has the processes that this one starts from now on carry a tag.
// The tag is their soft limit on file locks, which Linux has not enforced since
// 2.4.25. Every descendant inherits it, whatever becomes of its session,
// environment, open files or parent. Under a finite hard limit no tag fits,
// and the processes carry none.
func TagChildren(tag Tag) {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_LOCKS, &limit); err == nil {
		limit.Cur = uint64(tag)
		_ = unix.Setrlimit(unix.RLIMIT_LOCKS, &limit)
	}
}

// ReadTag returns the tag that a process carries, or 0.
func ReadTag(pid int) Tag {
	limits, _ := os.ReadFile(fmt.Sprintf("/proc/%d/limits", pid)) // It is empty if the process has ended.
	_, values, _ := strings.Cut(string(limits), "Max file locks")
	soft, _, _ := strings.Cut(strings.TrimSpace(values), " ")
	tag, _ := strconv.ParseUint(soft, 10, 64)
	return Tag(tag)
}
