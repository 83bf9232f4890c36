package input

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/input/value"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

func seed(f *testing.F, inputs ...string) {
	for _, s := range inputs {
		f.Add(s)
	}
}

// fuzzNow is a moment in 2027, on clocks that change in one of several ways.
func fuzzNow(t *testing.T, minute uint32) time.Time {
	zones := []string{"Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "UTC"}
	zone, err := time.LoadLocation(zones[minute%4])
	if err != nil {
		t.Fatal(err)
	}
	return time.Date(2027, 1, 1, 0, int(minute%(365*24*60)), 0, 0, time.UTC).In(zone)
}

// A time lies ahead, within the limit, and means the same when written in full.
func FuzzTime(f *testing.F) {
	for i, s := range []string{"17:00", "5pm", "tomorrow 02:30", "fri 09:00", "2028-01-15 08:00", "2028-01-15T08:00:00+01:00", "2h30m", "in 2 days", "15 jan", "noon utc"} {
		f.Add(s, uint32(123_000+i))
	}
	f.Fuzz(func(t *testing.T, s string, minute uint32) {
		now := fuzzNow(t, minute)
		got, err := value.ParseTime(s, now)
		if err != nil {
			return
		}
		if ahead := got.Sub(now); ahead <= 0 || ahead.Milliseconds() > int64(value.MaxDuration) {
			t.Fatalf("%q at %v is %v", s, now, got)
		}
		if again, err := value.ParseTime(got.Format(time.RFC3339Nano), now); err != nil || !again.Equal(got) {
			t.Fatalf("%q is %v, which reads back as %v, %v", s, got, again, err)
		}
	})
}

// A length of time is in range, and the same in milliseconds.
func FuzzDuration(f *testing.F) {
	seed(f, "90m", "2h30m", "1.5 days", "1-02:00:00", "01:30:00", "20m..40m", "1 hour, and 5 min", "0.4ms")
	f.Fuzz(func(t *testing.T, s string) {
		got, err := value.ParseEstimate(s)
		if err != nil {
			return
		}
		if got.Low <= 0 || got.Low > got.High || got.High > value.MaxDuration {
			t.Fatalf("%q is %+v", s, got)
		}
		if again, err := value.ParseEstimate(fmt.Sprintf("%dms..%dms", int64(got.Low), int64(got.High))); err != nil || again != got {
			t.Fatalf("%q is %+v, which reads back as %+v, %v", s, got, again, err)
		}
	})
}

// A size is in range, and the same in bytes.
func FuzzSize(f *testing.F) {
	seed(f, "4G", "512MiB", "1.5 gb", ".1k", "0", "3p")
	f.Fuzz(func(t *testing.T, s string) {
		got, err := value.ParseSize(s)
		if err != nil {
			return
		}
		if again, err := value.ParseSize(fmt.Sprintf("%db", int64(got))); got < 0 || got >= model.AnyMemory || err != nil || again != got {
			t.Fatalf("%q is %d, which reads back as %d, %v", s, got, again, err)
		}
	})
}

// checkStored holds a sweep to what the daemon asks of it, and to arriving there unchanged.
func checkStored(t *testing.T, sweep spec.Sweep, command []string) {
	t.Helper()
	var arrived spec.Sweep
	sent, err := json.Marshal(sweep)
	if err := errors.Join(err, json.Unmarshal(sent, &arrived), sweep.Check(command)); err != nil || !reflect.DeepEqual(arrived, sweep) {
		t.Fatalf("%+v arrives as %+v, %v", sweep, arrived, err)
	}
}

// No two tasks of an array get the same number.
func FuzzArray(f *testing.F) {
	seed(f, "1-500", "0-100:5", "1,3,7-9", "001..100", "1-10:4,10", "999999999999999")
	f.Fuzz(func(t *testing.T, s string) {
		sweep, err := spec.ParseArray(s)
		if err != nil {
			return
		}
		checkStored(t, sweep, nil)
		if sweep.Len() < 1 || sweep.Len() > spec.MaxTasks {
			t.Fatalf("%q has %d tasks", s, sweep.Len())
		}
		seen := map[int64]bool{}
		for task := sweep.Len(); task > 0; task -= 1 + sweep.Len()/1000 {
			n, err := strconv.ParseInt(sweep.Params(model.TaskNumber(task))[0].Value, 10, 64)
			if err != nil || seen[n] {
				t.Fatalf("%q: task %d gets %d, %v", s, task, n, err)
			}
			seen[n] = true
		}
	})
}

// The parts of a range hold each of its numbers once, and none is empty.
func FuzzSplit(f *testing.F) {
	f.Add("1-1000000", uint8(3), uint8(4), uint16(150))
	f.Add("0..999999999999999", uint8(200), uint8(1), uint16(0))
	f.Add("5-6", uint8(0), uint8(0), uint16(60000))
	f.Fuzz(func(t *testing.T, s string, some, others uint8, percent uint16) {
		sweep, err := spec.ParseSplit(s)
		shares := []model.Share{{Tasks: 1 + int(some), Speed: 1}, {Tasks: 1 + int(others), Speed: (1 + float64(percent)) / 100}}
		tasks := shares[0].Tasks + shares[1].Tasks
		if err != nil || sweep.Split.Items() < int64(tasks) {
			return
		}
		checkStored(t, sweep, nil)
		ends := sweep.Split.Cut(shares).Ends
		if len(slices.Compact(slices.Clone(ends))) != tasks || !slices.IsSorted(ends) || ends[0] < sweep.Split.First || ends[tasks-1] != sweep.Split.Last {
			t.Fatalf("%q is cut for %+v at %v", s, shares, ends)
		}
	})
}

// A value goes into an argument as it is, whatever either of them holds.
func FuzzPlaceholders(f *testing.F) {
	f.Add("out/{name}.txt", "{size}")
	f.Add("awk '{print}' ${name} {{name}} {Name}{size}", "$(id)}")
	f.Add("{{{name}}}$DULY_PARAM_NAME{ }", "{")
	f.Fuzz(func(t *testing.T, arg, value string) {
		const stand = "\x00" // which no argument holds
		sweep := spec.Sweep{Columns: []string{"name", "size"}, Rows: [][]string{{value, "1"}}}
		if strings.Contains(arg, stand) || sweep.Check([]string{arg}) != nil {
			return
		}
		got := sweep.Expand([]string{arg}, 1)[0]
		sweep.Rows[0][0] = stand
		if want := strings.ReplaceAll(sweep.Expand([]string{arg}, 1)[0], stand, value); got != want {
			t.Fatalf("%q with %q gives %q, want %q", arg, value, got, want)
		}
	})
}

// A table is fit for the daemon or is refused by name, and Windows' line ends change nothing.
func FuzzEach(f *testing.F) {
	f.Add("name,size\na,1\n\"b,\n\"\"c\",2\n", "{name}", true)
	f.Add("Title\n\nsep=;\nName;;Size (MB)\na;;1,5\n", "$DULY_PARAM_NAME", true)
	f.Add("a\tb\n1\t2\n", "run", true)
	f.Add("one\n two \n\nitem\n", "{}", false)
	f.Fuzz(func(t *testing.T, content, arg string, spreadsheet bool) {
		name, command := map[bool]string{true: "rows.csv", false: "rows.txt"}[spreadsheet], []string{arg}
		sweep, err := ReadEach(name, strings.NewReader(content), command)
		if err != nil {
			checkNames(t, err, name)
			return
		}
		checkStored(t, sweep, command)
		if wording.CheckText(content) != nil || strings.Contains(content, "\r") {
			return
		}
		again, err := ReadEach(name, strings.NewReader(strings.ReplaceAll(content, "\n", "\r\n")), command)
		if err != nil || !reflect.DeepEqual(again, sweep) {
			t.Fatalf("%q is %+v, and with CRLF %+v, %v", content, sweep, again, err)
		}
	})
}

func checkNames(t *testing.T, err error, file string) {
	t.Helper()
	if !strings.Contains(err.Error(), file) {
		t.Fatalf("the error does not name %s: %v", file, err)
	}
}

const (
	someSteps = "by = 06:00:00\n[steps.fit]\nafter = [\"get\"]\ncommand = [\"fit\", 1]\nenv = {A = \"b\"}\n[steps.get]\ncommand = \"get\"\n"
)

// Each step of a job file comes once, and after those that it waits for.
func FuzzJobFile(f *testing.F) {
	seed(f, someSteps, "steps.a.after = 'b, c'\nsteps.b.after = 'c'\nsteps.c = {}", "[steps.a]\nafter = 'a'")
	f.Fuzz(func(t *testing.T, content string) {
		file, err := ReadJobFile("job.toml", strings.NewReader(content), map[string]bool{"by": false, "env": true, AfterKey: true})
		if err != nil {
			checkNames(t, err, "job.toml")
			return
		}
		seen := map[string]bool{}
		for i, step := range file.Steps {
			if seen[step.Name] || step.Line < 1 || slices.ContainsFunc(step.After, func(parent int) bool { return parent < 0 || parent >= i }) {
				t.Fatalf("%q: step %d is %+v", content, i, step)
			}
			seen[step.Name] = true
		}
	})
}

// The next run lies ahead, with none before it, and its deadline lies further.
func FuzzCron(f *testing.F) {
	for i, s := range []string{"30 2 * * *", "*/15 * * * mon-fri", "0 0 29 2 *", "@weekly", "0 9-17/2 1,15 jan-jun 0"} {
		f.Add(s, "06:00", uint32(123_000+i))
	}
	f.Fuzz(func(t *testing.T, line, by string, minute uint32) {
		at := fuzzNow(t, minute)
		tt, err := value.ParseTimetable(spec.Recurrence{Cron: line, Zone: at.Location().String(), By: by})
		if err != nil {
			return
		}
		now := model.Time(at.UnixMilli())
		if next := tt.Next(now); next <= now || tt.Next(next-1) != next || tt.Next((now+next)/2) != next || tt.Deadline(next) <= next {
			t.Fatalf("%q by %q, at %v: next at %v, due at %v", line, by, at, time.UnixMilli(int64(next)), time.UnixMilli(int64(tt.Deadline(next))))
		}
	})
}
