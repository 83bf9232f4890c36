package script

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	// evaluators are the builtins that take code, arithmetic or a variable's name, in which a subscript is code.
	evaluators = strings.Fields(`eval trap alias let read unset getopts mapfile readarray compgen shift exit return
		declare typeset local integer emulate`)
	// comparisons are the tests whose operands some shells evaluate as arithmetic.
	comparisons = strings.Fields("-eq -ne -lt -le -gt -ge")
	// copiers pass their input on. A here-document for any other program may be its code.
	copiers = []string{"cat", "tee"}
)

// readShell places the markers in a shell's script. Each counts as code, unless
// the script can be parsed and shows it in a place where quoting is known to work.
func (p places) readShell(source, program string) {
	asCode := Place{context: shellCode, program: program}
	p.set(source, asCode)
	parser := syntax.NewParser(syntax.Variant(shells[program]), syntax.KeepComments(true))
	file, err := parser.Parse(strings.NewReader(source), "")
	if err != nil || readDifferently(source, file) {
		return
	}
	reader := shellReader{places: p, program: program, code: map[syntax.Node]bool{}, runs: filesRun(file)}
	syntax.Walk(file, reader.visit)

	for _, m := range p.markers(source) {
		before, after := strings.TrimSuffix(source[:m.start], "\\\n"), source[m.end:]
		switch context := p[m.number].context; {
		case context == singleQuoted, context == literalDocument, context == comment:
		case strings.HasSuffix(before, `\`), strings.HasSuffix(before, "$"):
			p[m.number] = asCode // Either would change the meaning of the quote that follows.
		case context == unquoted && strings.IndexAny(after, "<>") == 0:
			p[m.number].context = beforeRedirect
		}
	}
}

// readDifferently reports whether a shell may see quotes in other places than
// the parser does. dash ends $'…' at \', and only the parser takes CR for a space.
func readDifferently(source string, file *syntax.File) bool {
	differs := strings.Contains(source, "\r")
	syntax.Walk(file, func(node syntax.Node) bool {
		if quoted, ok := node.(*syntax.SglQuoted); ok && quoted.Dollar && strings.Contains(quoted.Value, `\'`) {
			differs = true
		}
		return !differs
	})
	return differs
}

// filesRun returns the paths that a script gives as a command, or as the program of a shell or an interpreter.
func filesRun(file *syntax.File) map[string]bool {
	runs := map[string]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			return true
		}
		command := unquoteWords(call.Args)
		wrapped := len(command) > 0 && slices.Contains(wrappers, programName(command[0]))
		for i, word := range command {
			if strings.HasPrefix(word, "-") {
				continue
			}
			if word != "" && (i > 0 && !wrapped || strings.Contains(word, "/") || i > 0 && readsProgram(command[i-1])) {
				runs[path.Clean(word)] = true
			}
			if !wrapped && !readsProgram(word) {
				break
			}
		}
		return true
	})
	return runs
}

// readsProgram reports whether a command runs the file that its first operand names.
func readsProgram(word string) bool {
	_, isShell := shells[programName(word)]
	program, isInterpreter := interpreters[programName(word)]
	return isShell || isInterpreter && program.trailing == noOperand || slices.Contains([]string{".", "source", "sbatch"}, word)
}

// writesCode reports whether a statement's output goes to a file that the script runs.
func (r shellReader) writesCode(statement *syntax.Stmt) bool {
	var targets []string
	if command := arguments(statement); len(command) > 0 && programName(command[0]) == "tee" {
		targets = command[1:]
	}
	for _, redirect := range statement.Redirs {
		if redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut {
			targets = append(targets, unquote(redirect.Word.Parts))
		}
	}
	return slices.ContainsFunc(targets, func(target string) bool { return r.runs[path.Clean(target)] })
}

// shellReader walks a script, and places the markers that stand in its words.
type shellReader struct {
	places  places
	program string
	code    map[syntax.Node]bool // The text of these nodes is evaluated again, so the walk skips them.
	runs    map[string]bool      // These are the clean paths of the files that the script runs.
}

func (r shellReader) set(text string, context context) {
	r.places.set(text, Place{context: context, program: r.program})
}

// visit reports whether the markers below node may be text.
func (r shellReader) visit(node syntax.Node) bool {
	if r.code[node] {
		return false
	}
	switch node := node.(type) {
	case *syntax.ParamExp, *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		return false
	case *syntax.CmdSubst:
		return !node.Backquotes
	case *syntax.BinaryTest:
		return !slices.Contains(comparisons, node.Op.String())
	case *syntax.UnaryTest:
		return node.Op != syntax.TsVarSet && node.Op != syntax.TsRefVar
	case *syntax.Assign:
		return node.Index == nil
	case *syntax.ArrayElem:
		return node.Index == nil
	case *syntax.DeclClause:
		// An option such as -i or -a has the values evaluated.
		return !slices.ContainsFunc(node.Args, func(arg *syntax.Assign) bool { return arg.Naked && arg.Name == nil })
	case *syntax.BinaryCmd:
		r.code[node.X] = (node.Op == syntax.Pipe || node.Op == syntax.PipeAll) && (runsInput(arguments(node.Y)) || r.writesCode(node.Y))
	case *syntax.Stmt:
		if r.writesCode(node) {
			return false
		}
		r.readRedirects(node)
	case *syntax.CallExpr:
		r.readCall(node)
	case *syntax.Word:
		r.readWord(node)
	case *syntax.Comment:
		r.set(node.Text, comment)
	}
	return true
}

func (r shellReader) readWord(word *syntax.Word) {
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			r.set(part.Value, unquoted)
		case *syntax.SglQuoted:
			if !part.Dollar {
				r.set(part.Value, singleQuoted)
			}
		case *syntax.DblQuoted:
			if !part.Dollar {
				r.set(literals(part.Parts), doubleQuoted)
			}
		}
	}
}

// readCall notes which words of a simple command are code for it.
func (r shellReader) readCall(call *syntax.CallExpr) {
	command := unquoteWords(call.Args)
	for _, part := range findCode(command) {
		for _, word := range call.Args[part.first:part.end] {
			r.code[word] = true
		}
	}
	start := slices.IndexFunc(command, func(word string) bool { return word != "command" && word != "builtin" && !strings.HasPrefix(word, "-") })
	if start < 0 {
		return
	}
	name := command[start]
	_, isShell := shells[programName(name)]
	for i := start + 1; i < len(command); i++ {
		word := call.Args[i]
		_, substitutes := word.Parts[0].(*syntax.ProcSubst)
		compared := slices.Contains(comparisons, command[i-1]) || i+1 < len(command) && slices.Contains(comparisons, command[i+1])
		switch {
		case slices.Contains(evaluators, name),
			substitutes && (isShell || name == "." || name == "source"),
			(name == "[" || name == "test") && compared,
			(name == "[" || name == "test" || name == "printf") && command[i-1] == "-v":
			r.code[word] = true
		}
	}
}

func (r shellReader) readRedirects(statement *syntax.Stmt) {
	if len(statement.Redirs) == 0 {
		return
	}
	command := arguments(statement)
	for _, redirect := range statement.Redirs {
		switch redirect.Op {
		case syntax.DplIn, syntax.DplOut:
			r.code[redirect] = true // bash expands the word after >& twice.
		case syntax.WordHdoc:
			r.code[redirect] = runsInput(command)
		case syntax.RdrIn:
			_, substitutes := redirect.Word.Parts[0].(*syntax.ProcSubst)
			r.code[redirect] = substitutes && runsInput(command)
		case syntax.Hdoc, syntax.DashHdoc:
			r.code[redirect] = true
			r.readDocument(redirect, command)
		default:
		}
	}
}

// readDocument places the markers in the text of a here-document for command.
func (r shellReader) readDocument(redirect *syntax.Redirect, command []string) {
	if redirect.Hdoc == nil || len(command) == 0 || !slices.Contains(copiers, programName(command[0])) {
		return
	}
	place := Place{context: literalDocument, program: r.program, delimiter: unquote(redirect.Word.Parts)}
	if redirect.Word.Lit() == place.delimiter {
		place.context = document
	}
	r.places.set(literals(redirect.Hdoc.Parts), place)
}

// arguments returns the words of a statement that is a simple command, or that begins with one.
func arguments(statement *syntax.Stmt) []string {
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		return unquoteWords(command.Args)
	case *syntax.BinaryCmd:
		return arguments(command.X)
	default:
		return nil
	}
}

func unquoteWords(words []*syntax.Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = unquote(word.Parts)
	}
	return texts
}

// unquote returns a word without its quotes, which is enough to know programs and options by.
func unquote(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(unquote(part.Parts))
		case *syntax.ParamExp:
			if part.Param != nil && slices.Contains([]string{"SHELL", "BASH", "0"}, part.Param.Value) {
				text.WriteString("sh")
			}
		}
	}
	return text.String()
}

// literals returns the parts that the shell does not expand, with spaces between them.
func literals(parts []syntax.WordPart) string {
	var texts []string
	for _, part := range parts {
		if literal, ok := part.(*syntax.Lit); ok {
			texts = append(texts, literal.Value)
		}
	}
	return strings.Join(texts, " ")
}
