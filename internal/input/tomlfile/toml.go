// Package tomlfile reads a TOML file into a tree that keeps the order of its
// keys and their lines, which go-toml's decoder does not tell.
//
// Scan splits the file into statements, and the decoder reads each by itself.
// That also keeps the time linear: given a whole file, the decoder compares each
// key with all earlier ones, which is too slow for a job file of 20,000 steps.
package tomlfile

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/duly-scheduler/duly/internal/input/textfile"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

// Node is a key of a TOML file.
type Node struct {
	Key      string
	Line     int
	Value    Value
	Children []*Node // the keys of a table, in file order

	byKey     map[string]*Node
	definedBy definition
	lastItem  *Node // the latest table of a [[list]]
}

// definition is what defined a key, which decides whether the key may appear again.
type definition uint8

const (
	undefined definition = iota // It has at most been named in the header of a table below it.
	byHeader
	byListHeader
	byDottedKey
	byValue
)

func newTable() *Node { return &Node{Value: Value{map[string]any{}}} }

// IsTable reports whether the key holds a table.
func (n *Node) IsTable() bool {
	_, ok := n.Value.Raw.(map[string]any)
	return ok
}

// Read returns the top table of a file.
func Read(lines *textfile.Reader) (*Node, error) {
	var whole strings.Builder
	for {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		whole.WriteString(line.Text)
		whole.WriteByte('\n')
	}
	document := whole.String()
	statements, line, err := Scan(document)
	if err != nil {
		return nil, lines.Errorf(line, "%w", err)
	}
	root := newTable()
	table := root
	for _, statement := range statements {
		// The rest of the last line is included, so that an error can quote it whole.
		rest, _, _ := strings.Cut(document[statement.End:], "\n")
		source := document[statement.Start : statement.End+len(rest)]
		var values map[string]any
		if err := toml.Unmarshal([]byte(source+"\n"), &values); err != nil {
			return nil, syntaxError(lines, statement.Line, source, err)
		}
		if statement.IsHeader {
			table, err = root.define(statement, values)
		} else {
			_, err = table.define(statement, values)
		}
		if err != nil {
			return nil, lines.Errorf(statement.Line, "%w", err)
		}
	}
	return root, nil
}

// Path returns the parts of a valid statement's dotted key.
func (s Statement) Path() []string {
	source := s.key
	if !s.IsHeader {
		source += "=0"
	}
	var table map[string]any
	_ = toml.Unmarshal([]byte(source), &table) // An invalid key has no parts.
	var path []string
	for len(table) == 1 {
		for key, value := range table {
			path = append(path, key)
			table, _ = value.(map[string]any)
		}
	}
	return path
}

// define adds a valid statement below n, given the values that it decodes to.
// For a header it returns the table that takes the statements that follow.
func (n *Node) define(statement Statement, values map[string]any) (*Node, error) {
	path := statement.Path()
	for _, key := range path[:len(path)-1] {
		n = n.child(key, statement.Line)
		values, _ = values[key].(map[string]any)
		switch {
		case statement.IsHeader && n.definedBy == byListHeader:
			n = n.lastItem
		case statement.IsHeader && n.definedBy != byValue:
		case !statement.IsHeader && (n.definedBy == byDottedKey || n.isNew()):
			n.definedBy = byDottedKey
		default:
			return nil, n.duplicate()
		}
	}
	key := path[len(path)-1]
	last := n.child(key, statement.Line)
	isListHeader := strings.HasPrefix(statement.key, "[[")
	switch {
	case isListHeader && (last.isNew() || last.definedBy == byListHeader):
		last.definedBy = byListHeader
		last.Value.Raw = values[key] // No key takes a list of tables, so the items are not kept.
		last.lastItem = newTable()
		n.set(last)
		return last.lastItem, nil
	case statement.IsHeader && !isListHeader && last.definedBy == undefined:
		last.definedBy = byHeader
		return last, nil
	case statement.IsHeader || !last.isNew():
		return nil, last.duplicate()
	}
	inline, _ := values[key].(map[string]any)
	for _, pair := range statement.Inline {
		if _, err := last.define(pair, inline); err != nil {
			return nil, err
		}
	}
	last.definedBy = byValue
	last.Value.Raw = values[key]
	n.set(last)
	return last, nil
}

func (n *Node) isNew() bool { return n.definedBy == undefined && len(n.Children) == 0 }

func (n *Node) duplicate() error {
	return fmt.Errorf("%s is also on line %d; remove or rename one of the two", wording.Quote(n.Key), n.Line)
}

// child returns one of a table's keys. A key that is new starts as an empty table.
func (n *Node) child(key string, line int) *Node {
	if n.byKey == nil {
		n.byKey = map[string]*Node{}
	}
	if n.byKey[key] == nil {
		child := newTable()
		child.Key, child.Line = key, line
		n.byKey[key] = child
		n.Children = append(n.Children, child)
		n.set(child)
	}
	return n.byKey[key]
}

// set puts a child's value into the table's own.
func (n *Node) set(child *Node) { n.Value.Raw.(map[string]any)[child.Key] = child.Value.Raw }

// syntaxError words the decoder's error about source, which begins on firstLine.
func syntaxError(lines *textfile.Reader, firstLine int, source string, err error) error {
	all := strings.Split(strings.TrimRight(source, "\n"), "\n")
	index := 0
	if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		row, _ := decodeErr.Position()
		index = min(max(row, 1), len(all)) - 1
	}
	line := all[index]
	fix := `write each setting on its own line, as key = 1.5, key = true or key = "text"`
	switch {
	case strings.Contains(err.Error(), "already"): // The decoder has no type for a key that is repeated between braces.
		fix = "remove or rename one of the two"
	case strings.ContainsAny(line, "“”‘’"):
		fix = `use straight quotes (")`
	case strings.ContainsAny(line, "\u00a0\u202f"):
		fix = "replace the no-break space, which came with copied text, by a plain one"
	case strings.Contains(line, `\`):
		fix = "put text that holds a backslash in single quotes"
	}
	quoted := wording.Quote(spec.WithoutURLs(strings.TrimSpace(line)))
	return lines.Errorf(firstLine+index, "cannot read %s: %s; %s", quoted, strings.TrimPrefix(err.Error(), "toml: "), fix)
}

// Setter stores the value of one key.
type Setter func(Value) error

// Into returns a setter that stores what read makes of a value.
func Into[T any](field *T, read func(Value) (T, error)) Setter {
	return func(v Value) (err error) {
		*field, err = read(v)
		return err
	}
}

// Decode hands each key of a table, in any letter case, to its setter, and
// returns the line of each key that is there. Errors put prefix before the key.
func (n *Node) Decode(lines *textfile.Reader, prefix string, setters map[string]Setter) (map[string]int, error) {
	given := map[string]int{}
	for _, child := range n.Children {
		key := wording.Key(child.Key)
		if setters[key] == nil {
			return nil, lines.Errorf(child.Line, "%sunknown key %s; %s", prefix, wording.Quote(child.Key), wording.Choices(key, slices.Sorted(maps.Keys(setters))))
		}
		if given[key] > 0 {
			return nil, lines.Errorf(child.Line, "%s%s is also set on line %d; remove one of the two", prefix, key, given[key])
		}
		if err := setters[key](child.Value); err != nil {
			return nil, lines.Errorf(child.Line, "%s%s: %w", prefix, key, err)
		}
		given[key] = child.Line
	}
	return given, nil
}
