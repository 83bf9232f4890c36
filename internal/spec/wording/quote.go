package wording

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// CheckText refuses what cannot reach a command intact: NUL, invalid UTF-8, and
// the replacement character, which is what an earlier misreading leaves behind.
func CheckText(s string) error {
	if strings.IndexByte(s, 0) >= 0 {
		return errors.New("found a NUL byte, which is not text")
	}
	if !utf8.ValidString(s) || strings.Contains(s, string(utf8.RuneError)) {
		return fmt.Errorf("%s is not valid UTF-8", Quote(s))
	}
	return nil
}

// Quote returns s as a message shows it: in quotes, and cut short if it is long.
func Quote(s string) string {
	const most = 60
	if utf8.RuneCountInString(s) > most {
		return fmt.Sprintf("%.*q...", most, s)
	}
	return fmt.Sprintf("%q", s)
}
