package value

import (
	"errors"
	"regexp"
	"strings"

	"github.com/mattn/go-shellwords"
)

var (
	quotedOrEscaped = regexp.MustCompile(`(?s)'[^']*'|"(?:\\.|[^"\\])*"|\\.`)
	escaped         = regexp.MustCompile(`(?s)\\.`)
)

// SplitCommand cuts a line into words as a shell would, and expands nothing.
// It refuses what only a shell could carry out.
func SplitCommand(line string) ([]string, error) {
	var parser shellwords.Parser
	switch words, err := parser.Parse(quotedOrEscaped.ReplaceAllStringFunc(line, escapeAsShell)); {
	case err != nil:
		return nil, errors.New("the command has a quote that is not closed, or a bracket outside quotes")
	case parser.Position >= 0:
		return nil, errors.New("no shell reads the command, so ; & | < and > would not work; write sh -c '…' for those")
	default:
		return words, nil
	}
}

// escapeAsShell writes a quoted text or an escape so that shellwords reads it as a
// shell does. It would drop the backslash of "\d", and make a tab of \t.
func escapeAsShell(part string) string {
	if part[0] == '\'' {
		return part
	}
	return escaped.ReplaceAllStringFunc(part, func(escape string) string {
		switch letter := escape[1:]; {
		case letter == "\n":
			return ""
		case part[0] == '"' && !strings.ContainsAny(letter, "$`\"\\"):
			return `\` + escape
		case letter == "t", letter == "n":
			return letter
		default:
			return escape
		}
	})
}
