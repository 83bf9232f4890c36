package wording

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns the one of known that word is a likely slip for, or "".
func Suggest(word string, known []string) string {
	word = Key(word)
	best, least := "", len(word)/3+1
	for _, name := range known {
		key := Key(name)
		if max(len(key)-len(word), len(word)-len(key)) >= least {
			continue
		}
		distance := levenshtein.ComputeDistance(word, key)
		if swapped(word, key) {
			distance = 1
		}
		if distance < least {
			best, least = name, distance
		}
	}
	return best
}

// swapped reports whether a is b with two neighbours exchanged: one slip of
// the fingers, which edit distance counts as two.
func swapped(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}

// Choices ends a message about an unknown word with its likely fix, or else with all of known.
func Choices(word string, known []string) string {
	if near := Suggest(word, known); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	return "choose from " + strings.Join(known, ", ")
}
