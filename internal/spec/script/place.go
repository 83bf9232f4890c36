// Package script keeps a value from becoming code. It finds where a command's
// placeholders stand in a script for a shell or another interpreter, and writes
// a value so that it is read there as text. Where that is not certain to work,
// it takes only plain values.
package script

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	// plainWord matches what means the same to a shell with quotes and without. zsh expands a leading =.
	plainWord = regexp.MustCompile(`^[\pL\pM\pN_./:,+@%-][\pL\pM\pN_./:,+@%=-]*$`)
	// plainCode and plainString leave out @, with which Perl names an array even in a string.
	plainCode   = regexp.MustCompile(`^[\pL\pM\pN_./:,+%=-]+$`)
	plainString = regexp.MustCompile(`^[\pL\pM\pN_./:,+%= -]*$`)

	markerPattern   = regexp.MustCompile(`_duly_value_(\d+)_`)
	documentEscaper = strings.NewReplacer(`\`, `\\`, "$", `\$`, "`", "\\`")
)

// Marker returns the word that stands for the nth placeholder, from 0, in a command given to Places.
func Marker(n int) string { return fmt.Sprintf("_duly_value_%d_", n) }

// context is how the text around a placeholder is read.
type context int

const (
	argument        context = iota // No interpreter reads it, or it is the whole script.
	unquoted                       // It is in a shell's word.
	beforeRedirect                 // It is unquoted and right before < or >, where a number would name a file descriptor.
	singleQuoted                   // It is in a shell's '…'.
	doubleQuoted                   // It is in a shell's "…".
	comment                        // It is after a shell's #.
	document                       // It is in a here-document that the shell expands.
	literalDocument                // It is in a here-document whose delimiter is quoted.
	shellCode                      // It is anywhere else in a shell's script.
	otherCode                      // It is in the code of another language.
	otherString                    // It is between quotes in the code of another language.
)

// Place is where a placeholder stands. The zero Place is an ordinary argument.
type Place struct {
	context   context
	program   string // This program reads the script.
	delimiter string // This line ends the here-document.
}

// Places returns the place of each of the count markers in command.
func Places(command []string, count int) []Place {
	found := make(places, count)
	for _, code := range findCode(command) {
		source := strings.Join(command[code.first:code.end], " ")
		markers := found.markers(source)
		switch {
		case len(markers) == 0:
		case len(markers) == 1 && strings.TrimSpace(source) == Marker(markers[0].number):
			// The values are the scripts, so they are meant to run.
		case code.language == shellScript:
			found.readShell(source, code.program)
		case code.language == shellWords:
			found.set(source, Place{context: shellCode, program: code.program})
		default:
			found.readOther(source, code.program)
		}
	}
	return found
}

// Program returns the name of the interpreter that reads the place.
func (p Place) Program() string { return p.program }

// InShell reports whether that interpreter is a shell.
func (p Place) InShell() bool { return p.context != otherCode && p.context != otherString }

// Takes reports whether value can stand in the place as text.
func (p Place) Takes(value string) bool {
	switch p.context {
	case shellCode:
		return plainWord.MatchString(value)
	case otherCode:
		return plainCode.MatchString(value)
	case otherString:
		return plainString.MatchString(value)
	case document, literalDocument:
		return value != p.delimiter && !strings.Contains(value, "\n") && !strings.HasPrefix(value, "\t")
	default:
		return true
	}
}

// Quote returns what to write in the place for a value that it takes.
func (p Place) Quote(value string) string {
	if p.context == argument || p.context != beforeRedirect && plainWord.MatchString(value) {
		return value
	}
	escaped := strings.ReplaceAll(value, "'", `'\''`)
	switch p.context {
	case unquoted, beforeRedirect:
		return "'" + escaped + "'"
	case singleQuoted:
		return escaped
	case doubleQuoted:
		return `"'` + escaped + `'"`
	case comment:
		return "'" + strings.ReplaceAll(escaped, "\n", " ") + "'"
	case document:
		return documentEscaper.Replace(value)
	default:
		return value
	}
}

// places holds the place of each marker, by its number.
type places []Place

// marker is one occurrence of a Marker in some text.
type marker struct{ number, start, end int }

func (p places) markers(text string) []marker {
	var markers []marker
	for _, at := range markerPattern.FindAllStringSubmatchIndex(text, -1) {
		number, err := strconv.Atoi(text[at[2]:at[3]])
		if err == nil && number < len(p) {
			markers = append(markers, marker{number, at[0], at[1]})
		}
	}
	return markers
}

// set gives every marker in text the same place.
func (p places) set(text string, place Place) {
	for _, m := range p.markers(text) {
		p[m.number] = place
	}
}

// readOther places the markers in code that is not parsed. Its quotes only decide whether a value may hold spaces.
func (p places) readOther(source, program string) {
	var quote byte
	at := 0
	for _, m := range p.markers(source) {
		for ; at < m.start; at++ {
			switch c := source[at]; {
			case c == '\\':
				at++
			case c == quote:
				quote = 0
			case quote == 0 && (c == '"' || c == '\''):
				quote = c
			}
		}
		p[m.number] = Place{context: otherCode, program: program}
		if quote != 0 {
			p[m.number].context = otherString
		}
	}
}
