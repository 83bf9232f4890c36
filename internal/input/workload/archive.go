package workload

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/duly-scheduler/duly/internal/input/textfile"
	"github.com/duly-scheduler/duly/internal/input/value"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// The fields that the Standard and the Grid Workload Format share, from 0.
const (
	fieldID            = 0
	fieldSubmit        = 1
	fieldRuntime       = 3
	fieldCPUs          = 4
	fieldCPUsRequested = 7
	fieldTimeRequested = 8
	fieldUser          = 11
	fieldApplication   = 13

	swfFields = 18
	gwfFields = 29

	// maxReserved bounds the room that is reserved for the count of rows in a header.
	// With more, a wrong header wastes memory. With less, a large log is copied as it grows.
	maxReserved = 1 << 20
)

var sizeHeader = regexp.MustCompile(`(?i)^[;#\s]+Max ?(Procs|Nodes|Records)\s*[:=]?\s*(\d{1,8})\b`)

// fields holds the fields of a row that both formats share.
type fields [swfFields][]byte

// readArchive reads SWF or GWF. These logs are the largest, so a row costs no allocation.
func readArchive(lines *textfile.Reader, f format) (*Workload, error) {
	c := newCollector(lines.Name())
	sizes := map[string]int{}
	var row fields
	for rows := 0; ; {
		number, line, err := lines.NextRaw()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
			continue
		}
		if isComment(line) {
			if m := sizeHeader.FindSubmatch(line); m != nil {
				key := strings.ToLower(string(m[1]))
				size, _ := strconv.Atoi(string(m[2]))
				sizes[key] = cmp.Or(sizes[key], size)
				c.reserve(min(sizes["records"], maxReserved))
			}
			continue
		}
		rows++
		if rows > MaxRows {
			return nil, tooManyRows(c.file)
		}
		if f == gwf && row.splitTabs(line) || row.split(line) {
			row.addTo(c, number)
		} else {
			c.skip(number, tooFewFields)
		}
	}
	w, err := c.workload(f, c.bySubmit(), "a row needs 18 fields, with its submit time in the second, its run time in the fourth and its CPUs in the fifth")
	if err == nil {
		w.CPUs = cmp.Or(sizes["procs"], sizes["nodes"])
	}
	return w, err
}

func isComment(line []byte) bool { return line[0] == ';' || line[0] == '#' }

// split cuts a line at white space, and reports whether it has enough fields.
func (f *fields) split(line []byte) bool {
	at, end := uint(0), uint(len(line)) // unsigned, which spares a check of the index at each byte
	for i := range f {
		for at < end && line[at] <= ' ' {
			at++
		}
		start := at
		for at < end && line[at] > ' ' {
			at++
		}
		f[i] = line[start:at]
	}
	return len(f[len(f)-1]) > 0
}

// splitTabs is split for fields that may hold spaces.
func (f *fields) splitTabs(line []byte) (enough bool) {
	for i := range f {
		f[i], line, enough = bytes.Cut(line, []byte("\t"))
		f[i] = bytes.TrimSpace(f[i])
	}
	return enough
}

func (f *fields) addTo(c *collector, line int) {
	longest := value.MaxDuration.Seconds()
	submit, runtime, limit := f.number(fieldSubmit, maxSeconds), f.number(fieldRuntime, longest), f.number(fieldTimeRequested, math.MaxFloat64)
	cpus := f.number(fieldCPUsRequested, maxCount)
	if cpus <= 0 {
		cpus = f.number(fieldCPUs, maxCount)
	}
	if math.IsNaN(submit + runtime + limit + cpus) {
		c.skip(line, notNumbers)
		return
	}
	row := Row{
		ID: c.copyID(f[fieldID]), User: f.word(fieldUser, c), Name: f.word(fieldApplication, c),
		Submit: model.Time(model.Seconds(submit)), Deadline: model.Never, Runtime: model.Seconds(runtime), CPUs: int(math.Ceil(cpus)),
	}
	row.setLimit(model.Seconds(limit))
	c.add(line, row)
}

// setLimit makes a time limit the row's estimate. The job was killed there, so
// what it ran beyond was not its work. One of over ten years stands for none.
func (r *Row) setLimit(limit model.Duration) {
	if limit > 0 && limit <= value.MaxDuration {
		r.Estimate, r.Runtime = limit, min(r.Runtime, limit)
	}
}

// number returns a field's value: -1 if it is unknown, and NaN if it is no number up to most.
func (f *fields) number(field int, most float64) float64 {
	n := 0.0
	for _, digit := range f[field] {
		if digit < '0' || digit > '9' {
			n = unusualNumber(f[field])
			break
		}
		n = n*10 + float64(digit-'0')
	}
	if n > most || len(f[field]) == 0 {
		return math.NaN()
	}
	return n
}

func unusualNumber(field []byte) float64 {
	if string(field) == "-1" {
		return -1
	}
	if n, ok := number(string(field)); ok {
		return max(n, -1)
	}
	return math.NaN()
}

// word returns a field as text, which is empty if it is unknown.
func (f *fields) word(field int, c *collector) string {
	if string(f[field]) == "-1" {
		return ""
	}
	if known, ok := c.words[string(f[field])]; ok {
		return known
	}
	return c.intern(strings.ToValidUTF8(string(f[field]), "?"))
}
