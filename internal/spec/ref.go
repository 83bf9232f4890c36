package spec

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

// MaxName is the longest name of a job, in bytes.
const MaxName = 200

var (
	wholeNumber = regexp.MustCompile(`^\d+$`)
	taskSuffix  = regexp.MustCompile(`^(.*)\.(\d+)$`)
)

// Ref names a job, or one of its tasks. Exactly one of ID and Name is set.
type Ref struct {
	ID   model.JobID
	Name string
	Task model.TaskNumber // 0 for the whole job
}

// ParseRef reads "7", "7.12", "name" or "name.12".
func ParseRef(s string) (Ref, error) {
	var ref Ref
	job := strings.TrimSpace(s)
	if m := taskSuffix.FindStringSubmatch(job); m != nil {
		task := wording.Digits(m[2])
		if task < 1 || task > MaxTasks {
			return Ref{}, fmt.Errorf("%s names no task; tasks are numbered from 1 to at most %d", wording.Quote(s), MaxTasks)
		}
		job, ref.Task = m[1], model.TaskNumber(task)
	}
	if !wholeNumber.MatchString(job) {
		if CheckJobName(job) != nil {
			return Ref{}, fmt.Errorf("%s names no job; give an id (7), a name, or a task (7.12)", wording.Quote(s))
		}
		ref.Name = job
		return ref, nil
	}
	id, err := strconv.ParseInt(job, 10, 64)
	if err != nil || id == 0 {
		return Ref{}, fmt.Errorf("%s names no job; jobs are numbered from 1", wording.Quote(s))
	}
	ref.ID = model.JobID(id)
	return ref, nil
}

// String returns the reference as ParseRef reads it.
func (r Ref) String() string {
	job := r.Name
	if job == "" {
		job = strconv.FormatInt(int64(r.ID), 10)
	}
	if r.Task == 0 {
		return job
	}
	return fmt.Sprintf("%s.%d", job, r.Task)
}

// CheckJobName refuses a name that could not be used to refer to its job: as
// an argument, in a list of jobs, or in a URL.
func CheckJobName(name string) error {
	quoted := wording.Quote(name)
	switch {
	case name == "":
		return errors.New("a job's name cannot be empty")
	case len(name) > MaxName:
		return fmt.Errorf("the name %s is longer than the limit of %d bytes", quoted, MaxName)
	case wholeNumber.MatchString(name):
		return fmt.Errorf("the name %s reads as a job's id; add a letter, as in %q", quoted, "job-"+name)
	case taskSuffix.MatchString(name):
		return fmt.Errorf("the name %s reads as a task of another job; write it like %q", quoted, taskSuffix.ReplaceAllString(name, "${1}_$2"))
	case name[0] == '-', strings.Trim(name, ".") == "":
		return fmt.Errorf("the name %s reads as a flag or a folder; start it with a letter", quoted)
	case strings.Contains(name, ","):
		return fmt.Errorf("the name %s reads as a list of jobs; leave out the comma", quoted)
	case name != strings.TrimSpace(name), strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("the name %s holds a control character, or starts or ends with a space; leave that out", quoted)
	}
	return wording.CheckText(name)
}
