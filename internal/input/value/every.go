package value

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/netresearch/go-cron"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

// Timetable gives the times and deadlines of the runs of a Recurrence.
type Timetable struct {
	fields *cron.SpecSchedule // They are in UTC, which stands for what the zone's clocks show.
	zone   *time.Location
	by     string
}

const (
	// crontab is the dialect of crontab(5), where a day of the month and a weekday are alternatives.
	crontab  = cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom | cron.StepWildcard | cron.LenientSteps | cron.DSTSkip
	cronForm = `write minute, hour, day, month and weekday in quotes, as in '0 22 * * mon-fri', or @hourly, @daily, @weekly or @monthly`
	// everyHour has the bit of each hour of the day set.
	everyHour = 1<<24 - 1
	// leapGap is the most years from one 29 February to the next.
	leapGap = 8
)

// ParseTimetable reads a recurrence.
func ParseTimetable(r spec.Recurrence) (Timetable, error) {
	fields, err := parseCron(r.Cron)
	if err != nil {
		return Timetable{}, fmt.Errorf("%s is not a schedule: %w; %s", wording.Quote(r.Cron), err, cronForm)
	}
	zone, err := time.LoadLocation(r.Zone)
	if err != nil || r.Zone == "" || zone == time.Local {
		return Timetable{}, fmt.Errorf("%s is not a time zone; give --tz one such as Europe/Berlin, America/New_York or UTC", wording.Quote(r.Zone))
	}
	if r.By != "" {
		err = checkRecurs(r.By)
	}
	return Timetable{fields, zone, Normalize(r.By)}, err
}

func parseCron(line string) (*cron.SpecSchedule, error) {
	words := Normalize(line)
	if strings.Contains(words, "=") {
		return nil, errors.New("a time zone goes in --tz")
	}
	schedule, err := cron.MustNewParser(crontab).WithMaxSearchYears(leapGap).Parse(words)
	if err != nil {
		return nil, err
	}
	fields, ok := schedule.(*cron.SpecSchedule)
	if !ok {
		return nil, errors.New("it names no time on the clock")
	}
	fields.Location = time.UTC
	if fields.Next(time.Unix(0, 0)).IsZero() {
		return nil, errors.New("that day never comes")
	}
	return fields, nil
}

// checkRecurs refuses a deadline that does not come again after each run.
func checkRecurs(by string) error {
	words := Normalize(by)
	day, _ := cutClock(words)
	weekday := slices.ContainsFunc([]time.Weekday{0, 1, 2, 3, 4, 5, 6}, func(d time.Weekday) bool { return abbreviates(day, d) })
	if _, relative := cutFromNow(words); relative || weekday || day == "" || day == "tomorrow" || BareNumber.MatchString(words) {
		_, err := ParseTime(by, time.Unix(0, 0).UTC())
		return err
	}
	return fmt.Errorf("the deadline %s does not recur; write it like 06:00, tomorrow 06:00, mon 09:00, or 8h from the time of each run", wording.Quote(by))
}

// Next returns the first time of a run that is after t.
//
// As in crontab(5), a schedule that covers every hour keeps its pace through a
// change of the clocks. Any other runs when the clocks first reach its time: at
// the first of a doubled 02:30, and at 03:00 for a skipped one.
func (tt Timetable) Next(t model.Time) model.Time {
	after := time.UnixMilli(int64(t)).In(tt.zone)
	if tt.fields.Hour&everyHour == everyHour {
		inZone := *tt.fields
		inZone.Location = tt.zone
		return model.Time(inZone.Next(after).UnixMilli())
	}
	for wall := tt.fields.Next(wallClock(after)); ; wall = tt.fields.Next(wall) {
		if run := tt.firstInstantAt(wall); run.After(after) {
			return model.Time(run.UnixMilli())
		}
	}
}

// Latest returns the last time of a run that is after t and not after now, if there is one.
// It bisects, since a wrong clock can put millions of runs between the two.
func (tt Timetable) Latest(t, now model.Time) (model.Time, bool) {
	steps := sort.Search(int(now.Sub(t)), func(i int) bool { return tt.Next(t+model.Time(i)) > now })
	return t + model.Time(steps), steps > 0
}

// Deadline returns the deadline of the run whose time is start, or Never.
func (tt Timetable) Deadline(start model.Time) model.Time {
	if tt.by == "" {
		return model.Never
	}
	from := wallClock(time.UnixMilli(int64(start)).In(tt.zone))
	wall, _ := ParseTime(tt.by, from) // This cannot fail, since the deadline recurs and UTC has no change of the clocks.
	_, relative := cutFromNow(tt.by)
	if by := model.Time(tt.firstInstantAt(wall).UnixMilli()); !relative && by > start {
		return by
	}
	return start.Add(model.Duration(wall.Sub(from).Milliseconds()))
}

// wallClock returns what the clocks show at t, held as UTC.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// firstInstantAt returns the first instant at which the clocks show wall, or have jumped over it.
func (tt Timetable) firstInstantAt(wall time.Time) time.Time {
	for t := wall.Add(-oneDay).In(tt.zone); ; {
		_, change := t.ZoneBounds()
		if reached := t.Add(max(wall.Sub(wallClock(t)), 0)); change.IsZero() || reached.Before(change) {
			return reached
		}
		t = change
	}
}

// LocalZone returns the name of this process's time zone, which Go does not keep.
func LocalZone() string {
	name, set := os.LookupEnv("TZ")
	name = strings.TrimPrefix(name, ":")
	if !set {
		name = "/etc/localtime"
	}
	if filepath.IsAbs(name) {
		if target, err := os.Readlink(name); err == nil {
			name = target
		}
	}
	if _, zone, ok := strings.Cut(name, "zoneinfo/"); ok {
		return zone
	}
	if time.Local.String() == "UTC" { // Go falls back to UTC when there is no zone file.
		return "UTC"
	}
	return name
}
