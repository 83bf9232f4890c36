package wording

import (
	"strings"
	"unicode"
)

// Key returns the form in which names are compared: letter case does not
// count, and spaces, hyphens and underscores are all alike.
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || unicode.IsSpace(r) {
			return '_'
		}
		return unicode.ToLower(r)
	}, name)
}
