package workload

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/duly-scheduler/duly/internal/input/value"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

const (
	// maxSeconds bounds times, so that sums of them cannot overflow. It is 3,000
	// years, and below any count of milliseconds since 1970.
	maxSeconds = 1e11
	// maxCount bounds CPUs and GPUs.
	maxCount = 100_000_000
)

var (
	decimalComma = regexp.MustCompile(`^-?\d+,\d+$`)
	grouped      = regexp.MustCompile(`^-?[1-9]\d{0,2}(?:[,.' \x{a0}\x{202f}]\d{3})+(?:[.,]\d+)?$`)
)

// number reads a finite decimal number, with a point or a comma. Whether
// 1,500 is meant so is for the whole table to tell; see separators.
func number(s string) (float64, bool) {
	if strings.TrimLeft(s, "0123456789.,+-eE") != "" {
		return 0, false
	}
	n, err := strconv.ParseFloat(s, 64)
	if err != nil && decimalComma.MatchString(s) {
		n, err = strconv.ParseFloat(strings.Replace(s, ",", ".", 1), 64)
	}
	return n, err == nil
}

func errGrouped(s string) error {
	return fmt.Errorf("%s may have a thousands separator; save numbers without one, like 1500 or 1.5", wording.Quote(s))
}

// notA returns the error for a cell that is not what its column takes.
func notA(s, what string) error {
	if _, ok := number(s); !ok && grouped.MatchString(s) {
		return errGrouped(s)
	}
	return fmt.Errorf("%s is not %s", wording.Quote(s), what)
}

// parseTime reads seconds on the workload's clock, or a date, as seconds since 1970.
func parseTime(s string) (model.Time, error) {
	if n, ok := number(s); ok && math.Abs(n) <= maxSeconds {
		return model.Time(model.Seconds(n)), nil
	} else if ok || grouped.MatchString(s) {
		return 0, notA(s, fmt.Sprintf("a time in seconds, which is at most %.0f", maxSeconds))
	}
	t, err := value.ParseRecorded(s)
	if err != nil {
		return 0, fmt.Errorf("%w, or give seconds", err)
	}
	return model.Time(t.UnixMilli()), nil
}

// length reads seconds, or a length of time such as 2h or 1-02:00:00. It is
// negative where a log means that it does not know.
func length(s string) (model.Duration, error) {
	if n, ok := number(s); ok && n <= value.MaxDuration.Seconds() {
		return model.Seconds(max(n, -1)), nil
	} else if ok || grouped.MatchString(s) {
		return 0, notA(s, fmt.Sprintf("a number of seconds within the limit of %d days", value.MaxDuration/model.Day))
	}
	if strings.Trim(s, "0:") == "" || s == "0s" {
		return 0, nil
	}
	return value.ParseDuration(s)
}

// count reads a whole number. It is negative where a log means that it does not know.
func count(s string) (int, error) {
	if n, ok := number(s); ok && n == math.Trunc(n) && n <= maxCount {
		return int(max(n, -1)), nil
	}
	return 0, notA(s, fmt.Sprintf("a whole number of at most %d", maxCount))
}

// size reads bytes, or a size with its unit.
func size(s string) (model.Bytes, error) {
	if n, ok := number(s); ok && n < float64(model.AnyMemory) {
		return model.Bytes(math.Ceil(max(n, 0))), nil
	} else if ok || grouped.MatchString(s) {
		return 0, notA(s, fmt.Sprintf("a number of bytes under %dP", model.AnyMemory>>50))
	}
	return value.ParseSize(s)
}

func parseBool(s string) (bool, error) {
	switch strings.ToLower(s) {
	case "true", "yes", "1":
		return true, nil
	case "false", "no", "0":
		return false, nil
	}
	return false, notA(s, "true or false")
}
