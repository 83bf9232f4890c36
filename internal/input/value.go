package input

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/duly-scheduler/duly/internal/input/value"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

// maxCount bounds CPUs and GPUs, so that sums of them cannot overflow.
const maxCount = 100_000_000

// tomlValue is what a TOML key is set to. Its methods read it as one type each.
type tomlValue struct{ raw any }

// want returns the error for a value that is not what its key takes.
func (v tomlValue) want(what string) error {
	var found string
	switch raw := v.raw.(type) {
	case string:
		found = wording.Quote(raw)
	case []any:
		found = "this list"
	case map[string]any:
		found = "a table"
	default:
		found = fmt.Sprint(raw)
	}
	return fmt.Errorf("write %s, not %s", what, found)
}

// text takes a whole number too, since an account or a partition may be named by one.
func (v tomlValue) text() (string, error) {
	switch raw := v.raw.(type) {
	case string:
		return raw, wording.CheckText(raw)
	case int64:
		return strconv.FormatInt(raw, 10), nil
	}
	return "", v.want("text in quotes")
}

func (v tomlValue) boolean() (bool, error) {
	if b, ok := v.raw.(bool); ok {
		return b, nil
	}
	return false, v.want("true or false, without quotes")
}

// number returns a finite number that is not negative, whether in quotes or not.
func (v tomlValue) number() (float64, bool) {
	n := math.NaN()
	switch raw := v.raw.(type) {
	case int64:
		n = float64(raw)
	case float64:
		n = raw
	case string:
		if value.BareNumber.MatchString(raw) {
			n = wording.Digits(raw)
		}
	}
	return n, n >= 0 && !math.IsInf(n, 0)
}

func count(least int) func(tomlValue) (int, error) {
	return func(v tomlValue) (int, error) {
		if n, ok := v.number(); ok && n == math.Trunc(n) && n >= float64(least) && n <= maxCount {
			return int(n), nil
		}
		return 0, v.want(fmt.Sprintf("a whole number from %d to %d", least, maxCount))
	}
}

func (v tomlValue) speed() (float64, error) {
	if n, ok := v.number(); ok && n > 0 {
		return n, nil
	}
	return 0, v.want("a number above 0, such as 1.5")
}

func (v tomlValue) price() (float64, error) {
	if n, ok := v.number(); ok {
		return n, nil
	}
	return 0, v.want("a number from 0 up, such as 0.04")
}

// memory takes a number as bytes, unless it is so small that another unit must have been meant.
func (v tomlValue) memory() (model.Bytes, error) {
	if n, ok := v.number(); ok && n >= 1<<24 && n < float64(model.AnyMemory) {
		return model.Bytes(n), nil
	}
	if s, ok := v.raw.(string); ok {
		if size, err := value.ParseSize(s); err != nil || size > 0 {
			return size, err
		}
	}
	return 0, v.want(`a size with its unit, such as "64G"`)
}

func (v tomlValue) bandwidth() (float64, error) {
	if n, ok := v.number(); ok {
		return n, nil
	}
	if s, ok := v.raw.(string); ok {
		return value.ParseBandwidth(s)
	}
	return 0, v.want(`bytes a second, or a rate such as "100MB/s"`)
}

func (v tomlValue) durationOrZero() (model.Duration, error) {
	if s, ok := v.raw.(string); ok {
		return value.ParseDurationOrZero(s)
	}
	if n, ok := v.number(); ok && n <= value.MaxDuration.Seconds() {
		return model.Seconds(n), nil
	}
	return 0, v.want(`seconds, or a length of time in quotes, such as "2m"`)
}

func (v tomlValue) duration() (model.Duration, error) {
	d, err := v.durationOrZero()
	if err == nil && d == 0 {
		return 0, v.want("a length of time above 0")
	}
	return d, err
}

func (v tomlValue) confidence() (float64, error) {
	switch v.raw.(type) {
	case string, int64, float64:
		return value.ParseConfidence(fmt.Sprint(v.raw))
	}
	return 0, v.want(`a chance such as 0.95 or "95%"`)
}

func oneOf[T ~string](names []string) func(tomlValue) (T, error) {
	return func(v tomlValue) (T, error) {
		s, err := v.text()
		if err != nil {
			return "", err
		}
		if name := value.Normalize(s); slices.Contains(names, name) {
			return T(name), nil
		}
		return "", fmt.Errorf("%s is unknown; %s", wording.Quote(s), wording.Choices(s, names))
	}
}

// labels reads a list, or one text with commas, as --needs takes them.
func (v tomlValue) labels() ([]string, error) {
	parts, err := v.list()
	if s, ok := v.raw.(string); ok {
		parts, err = []string{s}, nil
	}
	var labels []string
	for label := range strings.SplitSeq(strings.Join(parts, ","), ",") {
		if label = strings.TrimSpace(label); label != "" {
			labels = append(labels, label)
		}
	}
	return labels, err
}

// arguments reads a list, or one text that is split as a shell would, with nothing expanded.
func (v tomlValue) arguments() ([]string, error) {
	s, ok := v.raw.(string)
	if !ok {
		return v.list()
	}
	args, err := value.SplitCommand(s)
	if err != nil {
		return nil, v.want(`a list such as ["--constraint=a|b", "--exclusive"]`)
	}
	return args, nil
}

func (v tomlValue) list() ([]string, error) {
	items, ok := v.raw.([]any)
	if !ok {
		return nil, v.want(`a list such as ["a", "b"]`)
	}
	list := make([]string, len(items))
	for i, item := range items {
		var err error
		if list[i], err = (tomlValue{item}).text(); err != nil {
			return nil, err
		}
	}
	return list, nil
}
