// Package text puts values, jobs and attempts into words, so that the command
// line, the API and the dashboard all say a thing the same way. What users wrote
// goes through [Printable] first.
package text

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize"

	"github.com/duly-scheduler/duly/internal/ui/api"
)

// Count returns n with its noun, as in "1 task" and "3 tasks".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// LargeCount is Count with its thousands set off, as in "12,000 tasks".
func LargeCount(n int, noun string) string {
	_, nouns, _ := strings.Cut(Count(n, noun), " ")
	return humanize.Comma(int64(n)) + " " + nouns
}

// Chance returns a chance as a percentage. It rounds down, so that a job just
// short of its confidence does not seem to reach it, and never claims certainty.
func Chance(chance float64) string {
	const slack = 1e-9 // 0.29 * 100 is just under 29
	switch {
	case chance > 0.99:
		return ">99%"
	case chance < 0.01:
		return "<1%"
	default:
		return fmt.Sprintf("%.0f%%", math.Floor(chance*100+slack))
	}
}

// Confidence returns a confidence as the percentage that the user asked for.
func Confidence(confidence float64) string { return fmt.Sprintf("%.6g%%", confidence*100) }

// Printable makes a user's text safe for one line of a terminal: control characters
// and invalid bytes become visible escapes.
func Printable(s string) string {
	var safe strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if (r == utf8.RuneError && size == 1) || !unicode.IsGraphic(r) {
			safe.WriteString(strings.Trim(strconv.Quote(s[:size]), `"`))
		} else {
			safe.WriteRune(r)
		}
		s = s[size:]
	}
	return safe.String()
}

// Command returns a command as one would type it, safe for a terminal.
func Command(args []string) string { return Printable(shellescape.QuoteCommand(args)) }

// Joined joins the parts that are not empty.
func Joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// Some returns "3 running", or "" for none.
func Some(n int, what string) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(n, " ", what)
}

// Share rounds so that neither the share nor its interval looks better than it is.
func Share(fates api.Fates) string {
	if fates.Share == nil {
		return ""
	}
	judged := fates.Met + fates.Missed
	return fmt.Sprintf("%d of %d, %d%% (95%% interval: %.0f%% to %.0f%%)",
		fates.Met, judged, 100*fates.Met/judged, math.Floor(100*fates.Share.Low), math.Ceil(100*fates.Share.High))
}

// LeftOut counts the jobs that are no part of the share.
func LeftOut(fates api.Fates) string {
	return Joined(", ",
		Some(fates.Open, "not yet due"), Some(fates.Failed, "failed before then"), Some(fates.Cancelled, "cancelled before then"))
}
