package tomlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/duly-scheduler/duly/internal/input/textfile"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

// node is a key of a TOML file. Decoding into structs would lose what this
// keeps: the order of the keys, and their lines.
type Node struct {
	Key      string
	Line     int
	Value    Value
	made     making
	Children []*Node // of a table, in file order
	byKey    map[string]*Node
}

// making is how a key came to be, which decides whether it may come again.
type making uint8

const (
	implied  making = iota // by the header of a table below it
	byHeader               // of its own
	byDots                 // before another key
	byValue
)

// Read returns the top table of a file.
func Read(lines *textfile.Reader) (*Node, error) {
	var document []byte
	for {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		document = append(append(document, line.Text...), '\n')
	}
	if err := checkShape(lines, document); err != nil {
		return nil, err
	}
	values := map[string]any{}
	for _, piece := range cutTOML(document) {
		var some map[string]any
		if err := toml.Unmarshal(piece.text, &some); err != nil {
			return nil, syntaxError(lines, piece, err)
		}
		mergeTables(values, some)
	}

	root := &Node{Value: Value{Raw: values}}
	o := outliner{document: document, line: 1}
	var parser unstable.Parser
	parser.Reset(document)
	listed := false // there is a list of tables, whose keys may repeat
	for section := root; parser.NextExpression(); {
		expression := parser.Expression()
		if expression.Kind == unstable.KeyValue {
			o.add(section, expression)
		} else {
			section, listed = o.add(root, expression), listed || expression.Kind == unstable.ArrayTable
		}
		if n := o.clash; n != nil && !listed {
			return nil, lines.Errorf(o.line, "%s is also on line %d; remove or rename one of the two", wording.Quote(n.Key), n.Line)
		}
	}
	return root, nil
}

func syntaxError(lines *textfile.Reader, in piece, err error) error {
	decodeErr, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %w", lines.Name(), err)
	}
	number, _ := decodeErr.Position()
	all := strings.Split(string(in.text), "\n")
	index := min(max(number, 1), len(all)) - 1
	line := strings.TrimSpace(all[index])
	fix := `write each setting on its own line, as key = 1.5, key = true or key = "text"`
	switch {
	case strings.Contains(err.Error(), "already"):
		fix = "remove or rename one of the two"
	case strings.ContainsAny(line, "“”‘’"):
		fix = `use straight quotes (")`
	case strings.ContainsAny(all[index], "\u00a0\u202f"):
		fix = "replace the no-break space, which came with copied text, by a plain one"
	case strings.Contains(line, `\`):
		fix = "put text that holds a backslash in single quotes"
	}
	return lines.Errorf(in.above+number, "cannot read %s: %s; %s", wording.Quote(spec.WithoutURLs(line)), strings.TrimPrefix(err.Error(), "toml: "), fix)
}

// outliner builds the nodes of a valid document from its expressions, in order.
type outliner struct {
	document     []byte
	offset, line int   // how far lines have been counted
	clash        *Node // a key that has been made twice
}

// add puts an expression's dotted key below parent, and returns its last part.
func (o *outliner) add(parent *Node, expression *unstable.Node) *Node {
	for parts := expression.Key(); parts.Next(); {
		part := parts.Node()
		o.line += bytes.Count(o.document[o.offset:part.Raw.Offset], []byte("\n"))
		o.offset = int(part.Raw.Offset)
		parent = parent.child(string(part.Data), o.line)
		if !parent.remake(expression.Kind == unstable.KeyValue, parts.IsLast()) {
			o.clash = parent
		}
	}
	if expression.Kind == unstable.KeyValue && expression.Value().Kind == unstable.InlineTable {
		for pairs := expression.Value().Children(); pairs.Next(); {
			o.add(parent, pairs.Node())
		}
	}
	return parent
}

// remake notes that a header or a pair names the key, and reports whether TOML allows that.
func (n *Node) remake(pair, last bool) (allowed bool) {
	switch {
	case pair && last:
		n.made, allowed = byValue, n.made == implied && len(n.Children) == 0
	case pair:
		n.made, allowed = byDots, n.made == implied || n.made == byDots
	case last:
		n.made, allowed = byHeader, n.made == implied
	default:
		allowed = n.made != byValue
	}
	return allowed
}

func (n *Node) child(key string, line int) *Node {
	if n.byKey == nil {
		n.byKey = map[string]*Node{}
	}
	if n.byKey[key] == nil {
		values, _ := n.Value.Raw.(map[string]any)
		n.byKey[key] = &Node{Key: key, Line: line, Value: Value{Raw: values[key]}}
		n.Children = append(n.Children, n.byKey[key])
	}
	return n.byKey[key]
}

func (n *Node) IsTable() bool {
	_, ok := n.Value.Raw.(map[string]any)
	return ok
}

// Setter stores the value of one key.
type Setter func(Value) error

// into returns a setter that stores what read makes of a value.
func Into[T any](field *T, read func(Value) (T, error)) Setter {
	return func(v Value) (err error) {
		*field, err = read(v)
		return err
	}
}

// decode hands each key of a table, in any letter case, to its setter, and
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
