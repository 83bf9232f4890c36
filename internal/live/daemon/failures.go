package daemon

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

const (
	failuresPage = 1000 // failed tasks read at a time
	longestLine  = 1000 // bytes kept of the end of a last line
)

// Failures groups a job's failed tasks by error. Given a limit above 0, each
// group lists at most that many.
func (d *Daemon) Failures(ctx context.Context, ref spec.Ref, limit int) (Failures, error) {
	job, err := d.find(ctx, ref)
	if err != nil {
		return Failures{}, err
	}
	owners, err := d.failing(ctx, job)
	if err != nil {
		return Failures{}, d.storeError(err)
	}
	g := grouping{limit: limit, places: map[string]int{}}
	for _, id := range owners {
		if err := d.groupFailures(ctx, &g, job, spec.Ref{ID: id, Task: ref.Task}); err != nil {
			return Failures{}, err
		}
	}
	slices.SortStableFunc(g.Groups, func(a, b FailureGroup) int { return cmp.Compare(b.Count, a.Count) })
	g.Remarks, g.Remarked, err = d.store.Remarks(ctx, job.ID, ref.Task, limit)
	if err != nil {
		return Failures{}, d.storeError(err)
	}
	return g.Failures, nil
}

// groupFailures adds the failures of ref, which is the job that was asked about or one of its steps.
func (d *Daemon) groupFailures(ctx context.Context, g *grouping, asked store.Job, ref spec.Ref) error {
	job, sweep, err := d.findSweep(ctx, ref)
	if err != nil {
		return err
	}
	for after := model.TaskNumber(0); ; {
		page, err := d.store.FailedAttempts(ctx, job.ID, after, failuresPage)
		if err != nil {
			return d.storeError(err)
		}
		if len(page) == 0 {
			return nil
		}
		for _, attempt := range page {
			if after = attempt.Task; ref.Task != 0 && attempt.Task != ref.Task {
				continue
			}
			line, err := d.lastLine(ctx, job.ID, attempt.ID)
			if err != nil {
				return fmt.Errorf("read the stderr of task %d.%d: %w", job.ID, attempt.Task, err)
			}
			g.add(attemptView(attempt, sweep).within(asked, job), line)
		}
	}
}

// lastLine returns the last line of an attempt's stderr that is not blank.
func (d *Daemon) lastLine(ctx context.Context, job model.JobID, attempt model.AttemptID) (string, error) {
	var tail []byte
	for offset := int64(0); ; {
		data, next, err := d.link.ReadLog(ctx, job, attempt, Stderr, offset)
		if err != nil || len(data) == 0 {
			tail = bytes.TrimSpace(tail)
			return string(tail[bytes.LastIndexAny(tail, "\r\n")+1:]), err
		}
		tail = append(tail, data...)
		tail, offset = tail[max(0, len(bytes.TrimRightFunc(tail, unicode.IsSpace))-longestLine):], next
	}
}

// grouping sorts failures into groups as they come.
type grouping struct {
	Failures
	limit  int
	places map[string]int // in Groups, by signature
}

func (g *grouping) add(attempt Attempt, line string) {
	key := signature(attempt, line)
	place, known := g.places[key]
	if !known {
		place = len(g.Groups)
		g.places[key], g.Groups = place, append(g.Groups, FailureGroup{Exit: attempt.Exit, Line: line})
	}
	group := &g.Groups[place]
	if g.limit <= 0 || group.Count < g.limit {
		group.Attempts = append(group.Attempts, attempt)
	}
	group.Count++
	g.Total++
}

// signature is the same for attempts that failed in the same way. Where duly
// itself says what went wrong, as at a timeout, the last line is chance.
func signature(attempt Attempt, line string) string {
	if attempt.Exit.Message != "" || attempt.Exit.Code == nil {
		return generalize(attempt.Exit.Message, attempt.Params)
	}
	return fmt.Sprintf("exit %d: %s", *attempt.Exit.Code, generalize(line, attempt.Params))
}

var number = regexp.MustCompile(`(?i)[-+]?(0x[0-9a-f]+|\d+(\.\d+)?(e[-+]?\d+)?)`)

// generalize blanks what differs from task to task in one and the same error:
// the task's own parameters, and numbers.
func generalize(text string, params []spec.Param) string {
	const blank = "\x00"
	longestFirst := slices.SortedFunc(slices.Values(params), func(a, b spec.Param) int {
		return cmp.Compare(len(b.Value), len(a.Value))
	})
	for _, param := range longestFirst {
		// A number is left to the pattern, or the 1 of task 1 would split "1.5".
		if number.FindString(param.Value) != param.Value {
			text = replaceWord(text, param.Value, blank)
		}
	}
	return number.ReplaceAllLiteralString(text, blank)
}

// replaceWord replaces word wherever it is not part of a longer one.
func replaceWord(text, word, with string) string {
	parts := strings.Split(text, word)
	var out strings.Builder
	for i, part := range parts[:len(parts)-1] {
		before, _ := utf8.DecodeLastRuneInString(part)
		after, _ := utf8.DecodeRuneInString(parts[i+1])
		out.WriteString(part)
		if unicode.IsLetter(before) || unicode.IsLetter(after) {
			out.WriteString(word)
		} else {
			out.WriteString(with)
		}
	}
	return out.String() + parts[len(parts)-1]
}
