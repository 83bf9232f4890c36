package runner

import (
	"math"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/duly-scheduler/duly/internal/live/spool"
)

// progressTail is how much of the end of a progress file is read.
const progressTail = 256

// readProgress reports what an attempt has written to $DULY_PROGRESS, if that is news.
func (r *runner) readProgress(a *attempt) {
	file, err := os.OpenFile(r.dir.Progress(a.id), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return
	}
	var tail [progressTail]byte
	n, _ := file.ReadAt(tail[:], max(0, info.Size()-progressTail))
	if share, ok := parseProgress(string(tail[:n])); ok && share != a.progress {
		a.progress = share
		r.journal.Add(spool.Report{Kind: spool.Progressed, Attempt: a.id, Share: share})
	}
}

// parseProgress reads a last line such as "1200/90000", so a task may rewrite
// the file or append to it.
func parseProgress(text string) (share float64, ok bool) {
	text = strings.TrimSpace(text)
	left, right, _ := strings.Cut(text[strings.LastIndexAny(text, "\r\n")+1:], "/")
	done, err := strconv.ParseFloat(strings.TrimSpace(left), 64)
	if err != nil {
		return 0, false
	}
	total, err := strconv.ParseFloat(strings.TrimSpace(right), 64)
	ok = err == nil && 0 <= done && done <= total && total > 0 && !math.IsInf(total, 0)
	return done / total, ok
}
