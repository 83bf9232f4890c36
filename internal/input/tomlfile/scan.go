package tomlfile

import (
	"fmt"
	"strings"
)

// The limits on a file's shape. Its size alone bounds too little: each part of
// a dotted key becomes a table, and the keys between one pair of braces take
// the decoder quadratic time.
const (
	maxNesting    = 32
	maxKeys       = 500_000
	maxInlineKeys = 1000 // between one pair of braces, or below the first [[list]]
)

// Statement is a table's header, or a key with its value.
type Statement struct {
	Start, End int // its offsets in the document, without the space and comments around it
	Line       int
	IsHeader   bool
	Inline     []Statement // the keys between the braces of its value

	key string // as written, with a header's brackets
}

// Scan returns a document's statements, or the line that exceeds a limit. It only
// finds where they begin and end; whether they are valid is for the decoder to say.
func Scan(document string) (statements []Statement, line int, err error) {
	s := scanner{document: document, line: 1}
	belowList := 0
	for s.skipBlanks() {
		statement, err := s.statement(0, "\r\n", true)
		if belowList > 0 || strings.HasPrefix(statement.key, "[[") {
			belowList++
		}
		if belowList > maxInlineKeys {
			err = fmt.Errorf("this is past the limit of %d keys below a [[list]]; give each table its own name, in single brackets", maxInlineKeys)
		}
		if err != nil {
			return nil, statement.Line, err
		}
		statements = append(statements, statement)
	}
	return statements, 0, nil
}

type scanner struct {
	document     string
	offset, line int
	keys         int // so far, counting each part of a dotted key
}

// statement reads up to one of the bytes in stops. It lies depth levels down.
// The items of a list are read as statements without a key.
func (s *scanner) statement(depth int, stops string, inKey bool) (Statement, error) {
	found := Statement{Start: s.offset, Line: s.line, IsHeader: depth == 0 && s.document[s.offset] == '['}
	if inKey {
		depth++
		s.keys++
	}
	err := s.checkLimits(depth)
	for err == nil && s.offset < len(s.document) && strings.IndexByte(stops, s.document[s.offset]) < 0 {
		first := s.token()
		switch {
		case isBlank(first):
			continue
		case inKey && first == '.':
			depth++
			s.keys++
			err = s.checkLimits(depth)
		case inKey && first == '=':
			inKey = false
		case !inKey && first == '{':
			found.Inline, err = s.items(depth, ",}", true)
		case !inKey && first == '[':
			_, err = s.items(depth+1, ",]", false)
		}
		found.End = s.offset
		if inKey {
			found.key = s.document[found.Start:found.End]
		}
	}
	return found, err
}

// items reads what lies between braces or brackets, and returns the items that have keys.
// stops holds a comma and the closing byte.
func (s *scanner) items(depth int, stops string, haveKeys bool) ([]Statement, error) {
	var pairs []Statement
	for s.skipBlanks() {
		if strings.IndexByte(stops, s.document[s.offset]) >= 0 {
			separator := s.token()
			if separator == ',' {
				continue
			}
			break
		}
		item, err := s.statement(depth, stops, haveKeys)
		if err != nil {
			return nil, err
		}
		if haveKeys {
			pairs = append(pairs, item)
		}
		if len(pairs) > maxInlineKeys {
			return nil, fmt.Errorf("these braces hold more than the limit of %d keys; write them as a [table], one on each line", maxInlineKeys)
		}
	}
	return pairs, nil
}

func (s *scanner) checkLimits(depth int) error {
	switch {
	case depth > maxNesting:
		return fmt.Errorf("this is nested deeper than the limit of %d levels; no setting is more than a few levels deep", maxNesting)
	case s.keys > maxKeys:
		return fmt.Errorf("this is past the limit of %d keys; move what the steps share to the top of the file", maxKeys)
	}
	return nil
}

// isBlank reports whether a token that begins with this byte is space or a comment.
func isBlank(first byte) bool { return strings.IndexByte(" \t\r\n#", first) >= 0 }

// skipBlanks skips space and comments, and reports whether anything follows them.
func (s *scanner) skipBlanks() bool {
	for s.offset < len(s.document) && isBlank(s.document[s.offset]) {
		s.token()
	}
	return s.offset < len(s.document)
}

// token skips a comment, a string or any other single byte, and returns its first byte.
func (s *scanner) token() byte {
	rest, length := s.document[s.offset:], 1
	switch rest[0] {
	case '#':
		length = strings.IndexAny(rest, "\r\n")
		if length < 0 {
			length = len(rest)
		}
	case '"', '\'':
		length = stringLength(rest)
	}
	s.line += strings.Count(rest[:length], "\n")
	s.offset += length
	return rest[0]
}

// stringLength returns the length of the string that text begins with, including its quotes.
func stringLength(text string) int {
	quotes := text[:1]
	if triple := strings.Repeat(quotes, 3); strings.HasPrefix(text, triple) {
		quotes = triple
	}
	for i := len(quotes); i < len(text); i++ {
		switch {
		case text[i] == '\\' && quotes[0] == '"':
			i++
		case len(quotes) == 1 && text[i] == '\n': // The string is not closed.
			return i
		case strings.HasPrefix(text[i:], quotes): // Quotes that follow at once still belong to it.
			return len(text) - len(strings.TrimLeft(text[i:], quotes))
		}
	}
	return len(text)
}
