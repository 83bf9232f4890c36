package tomlfile

import (
	"bytes"
	"slices"

	"github.com/pelletier/go-toml/v2/unstable"
)

// The TOML decoder holds each key against all before it, which for ten thousand
// tables takes longer than the rest of a submission. So it gets a long document
// in pieces, and the outliner looks for a key that two of them have.

// A piece is some whole expressions of a document, under the header that they stand under.
type piece struct {
	text  []byte
	above int // what to add to a line in text, for its line in the document
}

// cutTOML leaves what it cannot parse in the last piece, for the decoder to word the error.
func cutTOML(document []byte) (pieces []piece) {
	const expressions = 256 // in a piece
	var parser unstable.Parser
	parser.Reset(document)
	var header, opening []byte // the latest, and that of the piece at hand
	start, line := 0, 0
	cut := func(end int) {
		pieces = append(pieces, piece{slices.Concat(opening, document[start:end]), line - bytes.Count(opening, newline)})
		start, line, opening = end, line+bytes.Count(document[start:end], newline), header
	}
	for n := 1; parser.NextExpression() && parser.Expression().Kind != unstable.ArrayTable; n++ {
		key := parser.Expression().Key()
		key.Next()
		at := bytes.LastIndexByte(document[:key.Node().Raw.Offset], '\n') + 1
		heads := parser.Expression().Kind == unstable.Table
		if heads {
			header = nil
		}
		if n%expressions == 0 {
			cut(at)
		}
		if heads {
			header = document[at : at+bytes.IndexByte(document[at:], '\n')+1]
		}
	}
	cut(len(document))
	return pieces
}

var newline = []byte("\n")

func mergeTables(into, from map[string]any) {
	for key, value := range from {
		known, both := into[key].(map[string]any)
		if table, ok := value.(map[string]any); ok && both {
			mergeTables(known, table)
		} else {
			into[key] = value
		}
	}
}
