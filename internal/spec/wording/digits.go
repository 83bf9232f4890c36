package wording

import (
	"strconv"
)

// Digits returns the value of a number that a pattern matched. It is 0 for an
// empty match, and infinite for one that is too large.
func Digits(match string) float64 {
	value, _ := strconv.ParseFloat(match, 64)
	return value
}
