package tomlfile

import (
	"bytes"
	"fmt"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/duly-scheduler/duly/internal/input/textfile"
)

// The limits on a TOML file's shape. Its size alone bounds too little: each
// part of a dotted key becomes a table, and keys that cannot be cut into pieces
// take the decoder quadratic time.
const (
	maxNesting = 32
	maxKeys    = 500_000
	maxUncut   = 1000 // keys in one pair of braces, or from the first list of tables on
)

// checkShape leaves what it cannot parse for the decoder to word the error.
func checkShape(lines *textfile.Reader, document []byte) error {
	var (
		parser unstable.Parser
		shape  shape
		listed int
	)
	for parser.Reset(document); parser.NextExpression(); {
		expression := parser.Expression()
		err := shape.add(expression, 0)
		if listed > 0 || expression.Kind == unstable.ArrayTable {
			listed++
		}
		if listed > maxUncut {
			err = fmt.Errorf("this is past the limit of %d keys below a [[list]]; give each table its own name, in single brackets", maxUncut)
		}
		if err != nil {
			key := expression.Key()
			key.Next()
			return lines.Errorf(1+bytes.Count(document[:key.Node().Raw.Offset], newline), "%w", err)
		}
	}
	return nil
}

type shape struct{ keys int }

// add counts an expression or a value that lies depth levels down.
func (s *shape) add(n *unstable.Node, depth int) error {
	pairs := 0
	for children := n.Children(); children.Next(); {
		switch children.Node().Kind { //nolint:exhaustive // other values hold nothing
		case unstable.Key:
			depth++
			s.keys++
		case unstable.KeyValue:
			pairs++
		}
	}
	if n.Kind == unstable.Array {
		depth++
	}
	switch {
	case depth > maxNesting:
		return fmt.Errorf("this is nested deeper than the limit of %d levels; no setting needs more than a few", maxNesting)
	case s.keys > maxKeys:
		return fmt.Errorf("this is past the limit of %d keys; move what the steps share to the top of the file", maxKeys)
	case pairs > maxUncut:
		return fmt.Errorf("these braces hold more than the limit of %d keys; write them as a [table], one on each line", maxUncut)
	}
	for children := n.Children(); children.Next(); {
		if err := s.add(children.Node(), depth); err != nil {
			return err
		}
	}
	return nil
}
