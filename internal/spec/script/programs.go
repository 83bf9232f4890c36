package script

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// language is how a program reads the arguments that are its code.
type language int

const (
	otherLanguage language = iota
	shellScript            // The code is one argument, for a shell whose syntax is known.
	shellWords             // The code is arguments that an unknown shell will read, as with ssh.
)

// code is the arguments from first up to end, which program runs.
type code struct {
	program    string
	language   language
	first, end int
}

// shells gives the syntax of each shell. Any sh may be bash, whose syntax includes that of POSIX.
var shells = map[string]syntax.LangVariant{
	"sh": syntax.LangBash, "bash": syntax.LangBash, "rbash": syntax.LangBash, "dash": syntax.LangBash,
	"ash": syntax.LangBash, "hush": syntax.LangBash, "posh": syntax.LangBash, "yash": syntax.LangBash,
	"ksh": syntax.LangMirBSDKorn, "mksh": syntax.LangMirBSDKorn, "oksh": syntax.LangMirBSDKorn, "pdksh": syntax.LangMirBSDKorn,
	"zsh": syntax.LangZsh,
}

// interpreter says where a program that is none of the shells takes code.
type interpreter struct {
	language  language
	shortCode string   // The value of each of these short options is code.
	longCode  []string // The value of each of these long options is code.
	withValue string   // These other short options take a value too.
	operands  int      // So many operands may come before the code.
	trailing  trailing // This says which of the later operands are code.
}

// trailing says which operands of an interpreter are code.
type trailing int

const (
	noOperand trailing = iota
	firstOperand
	allOperands
)

// entrypoint is the option with which docker and podman name the program to run.
const entrypoint = "--entrypoint"

// scriptOption matches a shell's -c, alone or with other letters.
var scriptOption = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)

// splitOption matches env's -S, alone or with other letters or its value.
var splitOption = regexp.MustCompile(`^(-[iv0]*S|--split-string)`)

// anyOperands is for a program that takes its options anywhere.
const anyOperands = 1 << 30

var (
	python = interpreter{shortCode: "c", withValue: "WX"}
	node   = interpreter{shortCode: "ep", longCode: []string{"--eval", "--print"}, withValue: "r"}
	awk    = interpreter{withValue: "Fv", trailing: firstOperand}
	mysql  = interpreter{shortCode: "e", longCode: []string{"--execute"}, operands: anyOperands}
	sqlite = interpreter{operands: 1, trailing: allOperands}
	cShell = interpreter{language: shellWords, shortCode: "c", longCode: []string{"--command"}}
	su     = interpreter{language: shellWords, shortCode: "c", longCode: []string{"--command"}, withValue: "gGswE", operands: 1}

	interpreters = map[string]interpreter{
		"python": python, "pypy": python, "ipython": python,
		"node": node, "nodejs": node, "bun": node,
		"awk": awk, "gawk": awk, "mawk": awk, "nawk": awk,
		"mysql": mysql, "mariadb": mysql, "sqlite": sqlite, "duckdb": sqlite,
		"csh": cShell, "tcsh": cShell, "fish": cShell,
		"su": su, "runuser": su, "sg": su, "flock": su, "script": su,

		"perl":    {shortCode: "eE", withValue: "IM"},
		"ruby":    {shortCode: "e", withValue: "Ir"},
		"php":     {shortCode: "r", withValue: "d"},
		"lua":     {shortCode: "e", withValue: "l"},
		"R":       {shortCode: "e"},
		"Rscript": {shortCode: "e"},
		"julia":   {shortCode: "eE", longCode: []string{"--eval", "--print"}, withValue: "tp"},
		"octave":  {longCode: []string{"--eval"}},
		"matlab":  {shortCode: "r", longCode: []string{"-batch"}},
		"gnuplot": {shortCode: "e"},
		"pwsh":    {shortCode: "c", longCode: []string{"-Command"}},
		"psql":    {shortCode: "c", longCode: []string{"--command"}, operands: anyOperands},

		"sbatch":    {language: shellWords, longCode: []string{"--wrap"}, operands: anyOperands},
		"nix-shell": {language: shellWords, longCode: []string{"--run", "--command"}, operands: anyOperands},
		"ssh":       {language: shellWords, withValue: "BbcDEeFIiJLlmOoPpQRSWw", operands: 1, trailing: allOperands},
		"watch":     {language: shellWords, withValue: "n", trailing: allOperands},
		"parallel":  {language: shellWords, withValue: "jPnNaS", trailing: allOperands},
	}

	// wrappers run a command that is given in their later arguments.
	wrappers = strings.Fields(`env nice ionice timeout nohup setsid stdbuf time taskset numactl chrt flock sudo doas
		exec command builtin busybox xargs find sshpass srun mpirun mpiexec conda mamba micromamba uv pixi poetry
		docker podman apptainer singularity`)
)

// programName returns a program's name without its folder and version: python for /usr/bin/python3.12.
func programName(word string) string { return strings.TrimRight(path.Base(word), "0123456789.-") }

// findCode returns the parts of a command that are run as code. A program with
// an option for code is looked for in every argument, so it is found behind any
// wrapper. A name such as watch, which may well be an ordinary argument, counts
// only at the start or behind a known wrapper.
func findCode(command []string) []code {
	var found []code
	for i := 0; i < len(command); i++ {
		name := programName(strings.TrimPrefix(command[i], entrypoint+"="))
		_, isShell := shells[name]
		program, isInterpreter := interpreters[name]
		isCommand := i == 0 || slices.Contains(wrappers, programName(command[0]))
		switch {
		case isShell && (strings.HasPrefix(command[i], entrypoint) || i > 0 && command[i-1] == entrypoint):
			// The container's own options and its image lie between the shell and the shell's options.
			for i++; i+1 < len(command); i++ {
				if scriptOption.MatchString(command[i]) {
					found = append(found, code{name, shellScript, i + 1, i + 2})
				}
			}
		case isShell:
			operand, runsOperand := shellOperand(command, i)
			if runsOperand && operand < len(command) {
				found = append(found, code{name, shellScript, operand, operand + 1})
				i = operand + 1 // The next argument is the script's $0, which is often a shell's name.
			}
		case name == "env" && splitsString(command[i+1:]):
			// The split words begin a command, such as sh -c, that the later arguments complete.
			return append(found, code{name, shellWords, i + 1, len(command)})
		case isInterpreter && (isCommand || program.trailing == noOperand && program.operands == 0):
			for _, part := range program.findCode(command, i) {
				found = append(found, part)
				i = part.end - 1
			}
		}
	}
	return found
}

// splitsString reports whether -S is among the options with which env's arguments begin.
func splitsString(args []string) bool {
	for i := 0; i < len(args) && strings.HasPrefix(args[i], "-"); i++ {
		if splitOption.MatchString(args[i]) {
			return true
		}
		if args[i] == "-u" || args[i] == "-C" {
			i++
		}
	}
	return false
}

// shellOperand returns the index of the first operand of the shell at
// command[start], and whether -c makes that operand its script.
func shellOperand(command []string, start int) (operand int, isScript bool) {
	likeBash := shells[programName(command[start])] == syntax.LangBash
	for i := start + 1; i < len(command); i++ {
		switch arg := command[i]; {
		case arg == "--", arg == "-":
			return i + 1, isScript
		case arg == "--rcfile", arg == "--init-file", arg == "--emulate":
			i++
		case strings.HasPrefix(arg, "--"):
		case !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "+"):
			return i, isScript
		case likeBash:
			isScript = isScript || strings.Contains(arg, "c")
			i += strings.Count(arg, "o") + strings.Count(arg, "O")
		default:
			letters, optionName, hasOption := strings.Cut(arg, "o")
			isScript = isScript || strings.Contains(letters, "c")
			if hasOption && optionName == "" {
				i++
			}
		}
	}
	return len(command), isScript
}

// findCode returns the code of the interpreter at command[start].
func (p interpreter) findCode(command []string, start int) []code {
	var found []code
	name := programName(command[start])
	operands := 0
	for i := start + 1; i < len(command); i++ {
		arg := command[i]
		option, _, attached := strings.Cut(arg, "=")
		short := len(arg) > 1 && arg[0] == '-' && arg[1] != '-'
		switch {
		case attached && slices.Contains(p.longCode, option), short && len(arg) > 2 && p.runsAttached(arg):
			found = append(found, code{name, p.language, i, i + 1})
		case slices.Contains(p.longCode, arg), short && strings.Contains(p.shortCode, arg[len(arg)-1:]) && !strings.ContainsAny(arg, p.withValue):
			i++
			found = append(found, code{name, p.language, i, min(i+1, len(command))})
		case short && arg[1] == 'f' && p.trailing == firstOperand:
			return nil // awk's program is in a file.
		case short && strings.IndexAny(arg, p.withValue) == len(arg)-1:
			i++
		case strings.HasPrefix(arg, "-"):
		case operands < p.operands:
			operands++
		case p.trailing == firstOperand:
			return append(found, code{name, p.language, i, i + 1})
		case p.trailing == allOperands:
			return append(found, code{name, p.language, i, endOfCommand(command, i)})
		default:
			return found
		}
	}
	return found
}

// runsAttached reports whether an argument is a short option with its code right behind it, as in -cprint(1).
func (p interpreter) runsAttached(arg string) bool {
	return strings.Contains(p.shortCode, arg[1:2]) && markerPattern.MatchString(arg)
}

// endOfCommand returns where the words from first on end. GNU parallel quotes those that follow ::: itself.
func endOfCommand(command []string, first int) int {
	if n := slices.IndexFunc(command[first:], func(arg string) bool { return strings.HasPrefix(arg, ":::") }); n >= 0 {
		return first + n
	}
	return len(command)
}

// runsInput reports whether a command takes code from its standard input, as `sh` and `ssh host` do.
func runsInput(command []string) bool {
	for i, word := range command {
		if i > 0 && !slices.Contains(wrappers, programName(command[0])) {
			break
		}
		name := programName(word)
		if _, isShell := shells[name]; isShell {
			operand, isScript := shellOperand(command, i)
			return !isScript && (operand >= len(command) || slices.Contains(command[i:operand], "-s"))
		}
		program, isInterpreter := interpreters[name]
		if isInterpreter && !slices.Contains(wrappers, name) {
			return program.runsInput(command[i:])
		}
	}
	return false
}

func (p interpreter) runsInput(command []string) bool {
	if found := p.findCode(command, 0); len(found) > 0 {
		return p.language == shellWords && runsInput(strings.Fields(strings.Join(command[found[0].first:found[0].end], " ")))
	}
	isOperand := func(arg string) bool { return !strings.HasPrefix(arg, "-") }
	namesFile := p.operands == 0 && slices.ContainsFunc(command[1:], isOperand) && !slices.Contains(command, "-")
	return !namesFile
}
