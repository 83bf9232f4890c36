package tomlfile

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

// MaxCount bounds CPUs and GPUs, so that sums of them cannot overflow.
const MaxCount = 100_000_000

// Value is what a TOML key is set to. Its methods read it as one type each.
type Value struct{ Raw any }

// Want returns the error for a value that is not what its key takes.
func (v Value) Want(what string) error {
	var found string
	switch raw := v.Raw.(type) {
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

// Text takes a whole number too, since an account or a partition may be named by one.
func (v Value) Text() (string, error) {
	switch raw := v.Raw.(type) {
	case string:
		return raw, wording.CheckText(raw)
	case int64:
		return strconv.FormatInt(raw, 10), nil
	}
	return "", v.Want("text in quotes")
}

// Boolean reads true or false.
func (v Value) Boolean() (bool, error) {
	if b, ok := v.Raw.(bool); ok {
		return b, nil
	}
	return false, v.Want("true or false, without quotes")
}

// Number returns a finite number that is not negative, whether in quotes or not.
func (v Value) Number() (float64, bool) {
	n := math.NaN()
	switch raw := v.Raw.(type) {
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

// Count returns a reader of whole numbers from least up.
func Count(least int) func(Value) (int, error) {
	return func(v Value) (int, error) {
		if n, ok := v.Number(); ok && n == math.Trunc(n) && n >= float64(least) && n <= MaxCount {
			return int(n), nil
		}
		return 0, v.Want(fmt.Sprintf("a whole number from %d to %d", least, MaxCount))
	}
}

// Speed reads a factor above 0.
func (v Value) Speed() (float64, error) {
	if n, ok := v.Number(); ok && n > 0 {
		return n, nil
	}
	return 0, v.Want("a number above 0, such as 1.5")
}

// Price reads a number from 0 up.
func (v Value) Price() (float64, error) {
	if n, ok := v.Number(); ok {
		return n, nil
	}
	return 0, v.Want("a number from 0 up, such as 0.04")
}

// Memory takes a number as bytes, unless it is so small that another unit must have been meant.
func (v Value) Memory() (model.Bytes, error) {
	if n, ok := v.Number(); ok && n >= 1<<24 && n < float64(model.AnyMemory) {
		return model.Bytes(n), nil
	}
	if s, ok := v.Raw.(string); ok {
		if size, err := value.ParseSize(s); err != nil || size > 0 {
			return size, err
		}
	}
	return 0, v.Want(`a size with its unit, such as "64G"`)
}

// Bandwidth reads bytes a second, or a rate with its unit.
func (v Value) Bandwidth() (float64, error) {
	if n, ok := v.Number(); ok {
		return n, nil
	}
	if s, ok := v.Raw.(string); ok {
		return value.ParseBandwidth(s)
	}
	return 0, v.Want(`bytes a second, or a rate such as "100MB/s"`)
}

// DurationOrZero reads seconds, or a length of time with its unit.
func (v Value) DurationOrZero() (model.Duration, error) {
	if s, ok := v.Raw.(string); ok {
		return value.ParseDurationOrZero(s)
	}
	if n, ok := v.Number(); ok && n <= value.MaxDuration.Seconds() {
		return model.Seconds(n), nil
	}
	return 0, v.Want(`seconds, or a length of time in quotes, such as "2m"`)
}

// Duration reads a length of time above 0.
func (v Value) Duration() (model.Duration, error) {
	d, err := v.DurationOrZero()
	if err == nil && d == 0 {
		return 0, v.Want("a length of time above 0")
	}
	return d, err
}

// Confidence reads a chance.
func (v Value) Confidence() (float64, error) {
	switch v.Raw.(type) {
	case string, int64, float64:
		return value.ParseConfidence(fmt.Sprint(v.Raw))
	}
	return 0, v.Want(`a chance such as 0.95 or "95%"`)
}

// OneOf returns a reader of one of the names, in any letter case.
func OneOf[T ~string](names []string) func(Value) (T, error) {
	return func(v Value) (T, error) {
		s, err := v.Text()
		if err != nil {
			return "", err
		}
		if name := value.Normalize(s); slices.Contains(names, name) {
			return T(name), nil
		}
		return "", fmt.Errorf("%s is unknown; %s", wording.Quote(s), wording.Choices(s, names))
	}
}

// Labels reads a list, or one text with commas, as --needs takes them.
func (v Value) Labels() ([]string, error) {
	parts, err := v.List()
	if s, ok := v.Raw.(string); ok {
		parts, err = []string{s}, nil
	}
	var labels []string
	for label := range strings.SplitSeq(strings.Join(parts, ","), ",") {
		label = strings.TrimSpace(label)
		if label != "" {
			labels = append(labels, label)
		}
	}
	return labels, err
}

// Arguments reads a list, or one text that is split as a shell would, with nothing expanded.
func (v Value) Arguments() ([]string, error) {
	s, ok := v.Raw.(string)
	if !ok {
		return v.List()
	}
	args, err := value.SplitCommand(s)
	if err != nil {
		return nil, v.Want(`a list such as ["--constraint=a|b", "--exclusive"]`)
	}
	return args, nil
}

// List reads a list of texts.
func (v Value) List() ([]string, error) {
	items, ok := v.Raw.([]any)
	if !ok {
		return nil, v.Want(`a list such as ["a", "b"]`)
	}
	list := make([]string, len(items))
	for i, item := range items {
		text, err := Value{Raw: item}.Text()
		if err != nil {
			return nil, err
		}
		list[i] = text
	}
	return list, nil
}
