package value_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/input/value"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/spec/spectest"
)

func TestDurations(t *testing.T) {
	spectest.Examples{
		"250ms": "250ms", "90m": "1h30m0s", "2H30M": "2h30m0s", "1.5 days": "36h0m0s", "1 hour and 5 min": "1h5m0s",
		"1-02:00:00": "26h0m0s", "1-02:30": "26h30m0s", "01:30:00": "1h30m0s",
		"1:30": "!write 1h30m or 1m30s", "90": "!has no unit", "0s": "!no time at all", "11000d": "!longer than the limit",
		"1m30m": "!is not a length", "-5m": "!is not a length", "1,5h": "!is not a length", "": "!is not a length",
	}.Check(t, func(s string) (string, error) {
		d, err := value.ParseDuration(s)
		return (time.Duration(d) * time.Millisecond).String(), err
	})
}

func TestEstimates(t *testing.T) {
	spectest.Examples{
		"2s": "{2000 2000}", "1s .. 1m": "{1000 60000}",
		"40m..20m": "!write 20m..40m", "20..40m": "!has no unit", "20m-40m": "!a range is written", "1s...5s": "!too many dots",
	}.Check(t, printed(value.ParseEstimate))
}

func TestSizes(t *testing.T) {
	spectest.Examples{
		"0": "0", "100B": "100", "1k": "1024", "512MiB": "536870912", "1.5 gb": "1610612736", "4Gi": "4294967296",
		"512": "!write 512M or 512G", "1,5G": "!is not a size", "-1G": "!is not a size", "99999P": "!too large",
	}.Check(t, func(s string) (string, error) {
		size, err := value.ParseSize(s)
		return strconv.FormatInt(int64(size), 10), err
	})
}

func TestConfidences(t *testing.T) {
	spectest.Examples{
		"0.95": "0.95", ".5": "0.5", "99.9 %": "0.999",
		"95": "!write 95%", "1": "!out of range", "0%": "!out of range", "NaN": "!is not a confidence",
	}.Check(t, printed(value.ParseConfidence))
}

func TestRefs(t *testing.T) {
	spectest.Examples{
		"7": `7 "" 0`, "7.12": `7 "" 12`, "fit.v2": `0 "fit.v2" 0`, "fit.3": `0 "fit" 3`,
		"0": "!numbered from 1", "7.0": "!names no task", "7.1.2": "!names no job", "": "!names no job",
	}.Check(t, func(s string) (string, error) {
		ref, err := spec.ParseRef(s)
		return fmt.Sprintf("%d %q %d", ref.ID, ref.Name, ref.Task), err
	})
}

func TestJobNames(t *testing.T) {
	spectest.Examples{
		"nightly fit": "", "12": "!reads as a job's id", "v1.2": `!"v1_2"`, "-x": "!reads as a flag", "a,b": "!reads as a list",
		"a\x1b[2J": "!control character", "caf\xe9": "!not valid UTF-8", strings.Repeat("n", spec.MaxName+1): "!longer than the limit",
	}.Check(t, func(s string) (string, error) { return "", spec.CheckJobName(s) })
}
