package value

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

var (
	sizePattern       = regexp.MustCompile(`^` + decimal + ` ?(?:([kmgtp])(?:i?b|i)?|b)$`)
	bandwidthPattern  = regexp.MustCompile(`^` + decimal + `\s*(?i:([kmgt])(i)?)?(B|b|(?i:bits?))?(?i:/s|ps)$`)
	confidencePattern = regexp.MustCompile(`^` + decimal + ` ?(%)?$`)
)

// ParseSize reads an amount of memory: "4G", "512MiB", "1.5gb". As in Slurm,
// every unit is a power of 1024, so G, GB and GiB are the same.
func ParseSize(s string) (model.Bytes, error) {
	words := Normalize(s)
	m := sizePattern.FindStringSubmatch(words)
	switch {
	case words == "0":
		return 0, nil
	case BareNumber.MatchString(words):
		return 0, fmt.Errorf("%s has no unit; write %[2]sM or %[2]sG", wording.Quote(s), words)
	case m == nil:
		return 0, fmt.Errorf("%s is not a size; write it like 512M, 4G or 1.5GiB", wording.Quote(s))
	}
	size := math.Ceil(wording.Digits(m[1]) * scale(1024, m[2]))
	if size >= float64(model.AnyMemory) {
		return 0, fmt.Errorf("%s is too large; sizes must be under %dP", wording.Quote(s), model.AnyMemory>>50)
	}
	return model.Bytes(size), nil
}

// ParseBandwidth reads "100MB/s", "1GiB/s" or "1Gbit/s" as bytes a second. As
// on networks, M is a million, and B and b are bytes and bits.
func ParseBandwidth(s string) (float64, error) {
	m := bandwidthPattern.FindStringSubmatch(strings.TrimSpace(s))
	if m == nil || math.IsInf(wording.Digits(m[1]), 0) {
		return 0, fmt.Errorf(`%s is not a bandwidth; write it like "100MB/s" or "1Gbit/s"`, wording.Quote(s))
	}
	number, prefix, binary, unit := m[1], m[2], m[3], m[4]
	if unit == "b" && strings.Contains(s, "/") {
		return 0, fmt.Errorf(`%s is ambiguous; write "%[2]sB/s" or "%[2]sbit/s"`, wording.Quote(s), number+strings.ToUpper(prefix)+binary)
	}
	base := 1000.0
	if binary != "" {
		base = 1024
	}
	rate := wording.Digits(number) * scale(base, strings.ToLower(prefix))
	if unit != "" && unit != "B" {
		rate /= 8
	}
	return rate, nil
}

// scale returns the factor that a prefix such as "k" stands for.
func scale(base float64, prefix string) float64 {
	if prefix == "" {
		return 1
	}
	return math.Pow(base, float64(strings.Index("kmgtp", prefix)+1))
}

// ParseConfidence reads a chance strictly between 0 and 1: "0.95" or "95%".
func ParseConfidence(s string) (float64, error) {
	m := confidencePattern.FindStringSubmatch(Normalize(s))
	if m == nil {
		return 0, fmt.Errorf("%s is not a confidence; write it like 0.95 or 95%%", wording.Quote(s))
	}
	chance := wording.Digits(m[1])
	if m[2] != "" {
		chance = wording.Digits(m[1] + "e-2") // Dividing by 100 would make 99.9% differ from 0.999.
	} else if chance > 1 && chance < 100 {
		return 0, fmt.Errorf("%s is more than 1; for a percentage, write %s%%", wording.Quote(s), m[1])
	}
	if chance <= 0 || chance >= 1 {
		return 0, fmt.Errorf("%s is out of range; a confidence lies above 0 and below 1, like 0.95 or 99.9%%", wording.Quote(s))
	}
	return chance, nil
}
