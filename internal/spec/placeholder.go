package spec

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

var (
	braced        = regexp.MustCompile(`\{\{[^{}]*\}\}|\{[^{}]*\}`)
	paramVariable = regexp.MustCompile(`\b` + paramPrefix + `[A-Z0-9_]+\b`)
	nameLike      = regexp.MustCompile(`^\pL(?:[\pL\d_ -]*[\pL\d])?$`)
	plainArgument = regexp.MustCompile(`^[\pL\d_./=:,+~{}-]+$`)

	// awkStatements are whole awk programs that look just like placeholders.
	awkStatements = []string{"print", "printf", "next", "nextfile", "exit", "getline"}
)

// Expand returns words, such as paths, with the task's values in place of their
// placeholders: {i} for an array, {from} and {to} for a split range, {column} in
// any letter case for a table, and {}, {item} or {line} for a list. A name may
// end in a pathPart, and {#} is the task's number. Values are never expanded in
// turn. All other braces stay as they are, but that {{name}} gives {name}
// wherever that would be replaced or refused.
func (s Sweep) Expand(words []string, task model.TaskNumber) []string {
	_, expanded := s.ExpandCommand(nil, words, task)
	return expanded
}

// ExpandCommand is Expand for a command and the job's other words. A value that
// goes into a script in the command is quoted, so that it stays text.
//
// Check refuses a value that cannot be quoted, but a stored job may never have
// met that check. Such a task gets a command that fails with the same message.
func (s Sweep) ExpandCommand(command, others []string, task model.TaskNumber) (argv, expanded []string) {
	words := slices.Concat(command, others)
	if s.IsZero() {
		return words[:len(command):len(command)], words[len(command):]
	}
	t, values := s.Template(words), s.values(task)
	slots := t.slots(len(command))
	argv = t.fill(0, len(command), func(n int, m mark) string { return slots[n].place.Quote(m.value(values, task)) })
	if err := t.checkValues(slots, values, task); err != nil {
		argv = []string{"/bin/sh", "-c", `printf 'duly: %s\n' "$1" >&2; exit 2`, "sh", err.Error()}
	}
	return argv, t.fill(len(command), len(words), func(_ int, m mark) string { return m.value(values, task) })
}

// UsesTaskNumber reports whether {#} is among the placeholders in words.
func (s Sweep) UsesTaskNumber(words []string) bool {
	isNumber := func(m mark) bool { return m.replaced() && m.param == taskNumber }
	return slices.ContainsFunc(slices.Concat(s.Template(words).marks...), isNumber)
}

// fill returns the words from first up to end, with what write gives for each
// placeholder. n counts the placeholders in those words, from 0.
func (t template) fill(first, end int, write func(n int, m mark) string) []string {
	var words []string
	n := 0
	for i := first; i < end; i++ {
		var b strings.Builder
		word, done := t.words[i], 0
		for _, m := range t.marks[i] {
			switch {
			case m.replaced():
				b.WriteString(word[done:m.start] + write(n, m))
				n++
			case m.doubled && (m.declared || t.mistaken(word, m)):
				b.WriteString(word[done:m.start] + "{" + m.name + "}")
			default:
				continue
			}
			done = m.end
		}
		words = append(words, b.String()+word[done:])
	}
	return words
}

// mark is a pair of braces in an argument that may be a placeholder.
type mark struct {
	name       string
	start, end int
	doubled    bool

	// A Template sets the rest, if its sweep has what the name asks for.
	declared bool
	param    int // its index among the parameters, or taskNumber
	part     pathPart
}

// taskNumber stands for {#} in place of a parameter's index.
const taskNumber = -1

func (m mark) replaced() bool { return m.declared && !m.doubled }

// value returns what replaces the mark in the task that has these values.
func (m mark) value(values []string, task model.TaskNumber) string {
	if m.param == taskNumber {
		return fmt.Sprint(task)
	}
	return m.part.of(values[m.param])
}

// findMarks leaves out ${name}, which is the shell's.
func findMarks(arg string) []mark {
	var marks []mark
	for _, at := range braced.FindAllStringIndex(arg, -1) {
		if found := arg[at[0]:at[1]]; !strings.HasSuffix(arg[:at[0]], "$") {
			marks = append(marks, mark{name: strings.Trim(found, "{}"), start: at[0], end: at[1], doubled: strings.HasPrefix(found, "{{")})
		}
	}
	return marks
}

// Mentions returns the names by which command may be asking for parameters.
func Mentions(command []string) []string {
	var names []string
	for _, arg := range command {
		for _, m := range findMarks(arg) {
			switch param, _ := cutPathPart(m.name); {
			case m.doubled, slices.Contains(awkStatements, m.name), m.name == numberPlaceholder, columnNumber.MatchString(param):
			case param == "", param == m.name:
				names = append(names, param)
			default:
				names = append(names, param, m.name) // A column's own name may end in a point.
			}
		}
		for _, name := range paramVariable.FindAllString(arg, -1) {
			names = append(names, strings.TrimPrefix(name, paramPrefix))
		}
	}
	return names
}

// Template is the words of a job, read against the parameters of its sweep.
type template struct {
	words  []string
	marks  [][]mark       // of each word
	params []string       // the names, in order
	places map[string]int // in params, by the key of each placeholder
	array  bool
	split  bool
	used   bool // a word asks for a parameter that exists
}

func (s Sweep) Template(words []string) template {
	t := template{words: words, params: s.Columns, places: map[string]int{numberPlaceholder: taskNumber}, array: len(s.Array) > 0, split: s.Split != nil}
	if t.array {
		t.params = []string{arrayParam}
	}
	if t.split {
		t.params = []string{fromParam, toParam}
	}
	if t.list() {
		t.places[""], t.places[LineAlias] = 0, 0
	}
	for i, name := range t.params {
		t.places[wording.Key(name)] = i
	}
	variables := sync.OnceValue(t.variables)
	for _, arg := range words {
		marks := findMarks(arg)
		for i, m := range marks {
			marks[i] = t.resolve(m)
			t.used = t.used || marks[i].replaced() && marks[i].param != taskNumber
		}
		t.marks = append(t.marks, marks)
		for _, name := range paramVariable.FindAllString(arg, -1) {
			t.used = t.used || slices.Contains(variables(), name)
		}
	}
	return t
}

// resolve returns a mark with the parameter that it names. A column of exactly that name comes first.
func (t template) resolve(m mark) mark {
	m.param, m.declared = t.places[wording.Key(m.name)]
	if !m.declared {
		name, part := cutPathPart(m.name)
		m.param, m.declared = t.places[wording.Key(name)]
		m.part = part
	}
	return m
}

func (t template) list() bool { return slices.Equal(t.params, []string{ListParam}) }

func (t template) variables() []string {
	names := make([]string, len(t.params))
	for i, param := range t.params {
		names[i] = variable(param)
	}
	return names
}

// mistaken reports whether a mark that names no parameter was meant to, rather
// than being part of a script, a pattern or a format.
func (t template) mistaken(arg string, m mark) bool {
	plain := plainArgument.MatchString(arg) || len(arg) == m.end-m.start
	name, _ := cutPathPart(m.name)
	switch {
	case t.meantForParallel(arg, m):
		return true
	case m.name == "":
		return plain && !t.used && !t.array
	case !nameLike.MatchString(name), slices.Contains(awkStatements, strings.Fields(name)[0]):
		return false
	case t.array:
		return plain && !t.used
	default:
		return plain || !t.used || wording.Suggest(name, t.params) != ""
	}
}

// Check refuses the first placeholder or variable that is a mistake.
func (t template) Check() error {
	for i, arg := range t.words {
		for _, m := range t.marks[i] {
			if !m.declared && !m.doubled && t.mistaken(arg, m) {
				return t.unknown(arg, m)
			}
		}
		if strings.HasSuffix(arg, "{=") {
			return fmt.Errorf("{= =} is GNU parallel's; %s", t.parallelAdvice("="))
		}
		for _, name := range paramVariable.FindAllString(arg, -1) {
			if !t.used {
				return fmt.Errorf("the command uses %s, which is not set; the parameters are in %s", name, strings.Join(t.variables(), ", "))
			}
		}
	}
	return nil
}

func (t template) unknown(arg string, m mark) error {
	name := m.name
	problem := fmt.Sprintf("unknown column {%s}; the columns are {%s}", name, strings.Join(t.params, "}, {"))
	switch near := wording.Suggest(name, t.params); {
	case t.meantForParallel(arg, m):
		problem = fmt.Sprintf("{%s} is GNU parallel's, and stands for nothing here; %s", name, t.parallelAdvice(name))
	case t.array:
		problem = fmt.Sprintf("unknown placeholder {%s}; an array's number is {i}", name)
	case t.split:
		problem = fmt.Sprintf("unknown placeholder {%s}; a part of a split range runs from {from} to {to}", name)
	case t.list():
		problem = fmt.Sprintf("unknown column {%s}; no header names it, and a plain list's value is {}", name)
	case near != "":
		problem += fmt.Sprintf(", so you may mean {%s}", near)
	}
	return fmt.Errorf("%s (to pass the braces on as they are, write {{%s}})", problem, name)
}
