package process

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// Go cannot run code between fork and exec. So a program that needs attributes
// which this process cannot lend is started through a helper: duly's own binary,
// which adopts them and then becomes the program. Its arguments are the
// attributes, a descriptor for the errno of a failed exec, the program's path and
// the program's arguments. Given only the first, it prints the attributes that it could reach.
const (
	helperName = "duly-start"
	// hidden precedes each of the program's variables, so that those such as GODEBUG do not act on the helper.
	hidden = "_"
)

// The helper works from init, which spares each task the start of all the other packages.
func init() { //nolint:gochecknoinits // main comes too late
	if len(os.Args) < 2 || os.Args[0] != helperName {
		return
	}
	var wanted Attributes
	if err := json.Unmarshal([]byte(os.Args[1]), &wanted); err != nil {
		panic(err)
	}
	var env []string
	for _, variable := range os.Environ() {
		env = append(env, strings.TrimPrefix(variable, hidden))
	}
	wanted.adopt()
	if len(os.Args) == 2 {
		_ = json.NewEncoder(os.Stdout).Encode(read()) // the reader notices a failure
		os.Exit(0)
	}
	errorFile, _ := strconv.Atoi(os.Args[2]) // throughHelper wrote it
	syscall.CloseOnExec(errorFile)
	errno, _ := errors.AsType[syscall.Errno](syscall.Exec(os.Args[3], os.Args[4:], env))
	_, _ = syscall.Write(errorFile, []byte(strconv.Itoa(int(errno))))
	os.Exit(1)
}

// Starter starts programs with certain attributes.
type Starter struct {
	// Unmet says in words which of them the kernel refuses to a child of this process.
	Unmet []string

	// Neither of these is set if a child inherits the attributes anyway.
	lent           *Attributes
	helperArgument string
}

// Starter finds out how near to a this process's children can get. It runs the
// helper once, unless they inherit just those attributes.
func (a Attributes) Starter() (Starter, error) {
	wanted := a.completed()
	if reflect.DeepEqual(wanted, Own()) {
		return Starter{}, nil
	}
	argument, err := json.Marshal(wanted)
	if err != nil {
		return Starter{}, err
	}
	reached, err := tryOut(string(argument))
	if err != nil {
		return Starter{}, fmt.Errorf("try out the job's limits and priorities: %w", err)
	}
	starter := Starter{Unmet: wanted.unmet(reached)}
	switch {
	case reflect.DeepEqual(reached, Own()):
	case reached.canLend():
		starter.lent = &reached
	default:
		starter.helperArgument = string(argument)
	}
	return starter, nil
}

func tryOut(argument string) (reached Attributes, err error) {
	program, err := ownProgram()
	if err != nil {
		return reached, err
	}
	helper := exec.Cmd{Path: program, Args: []string{helperName, argument}, Env: []string{}}
	printed, err := helper.Output()
	if err != nil {
		return reached, err
	}
	err = json.Unmarshal(printed, &reached)
	return reached, err
}

// catchStopSignals keeps children from inheriting that these are ignored. Go itself catches the other signals.
var catchStopSignals = sync.OnceFunc(func() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU, syscall.SIGCONT)
})

// ForkExec is syscall.ForkExec with the attributes. The program starts with no
// signal blocked, and with none ignored unless this process ignores SIGHUP or
// SIGINT. The zero Starter changes no attribute.
func (s Starter) ForkExec(program string, argv []string, attr syscall.ProcAttr) (pid int, err error) {
	catchStopSignals()
	if s.lent != nil {
		s.lent.lend(func() { pid, err = syscall.ForkExec(program, argv, &attr) })
		return pid, err
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	unblockSignals()
	if s.helperArgument == "" {
		return syscall.ForkExec(program, argv, &attr)
	}
	return s.throughHelper(program, argv, attr)
}

func (s Starter) throughHelper(program string, argv []string, attr syscall.ProcAttr) (pid int, err error) {
	helper, err := ownProgram()
	if err != nil {
		return 0, err
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	errorFile := strconv.Itoa(len(attr.Files))
	attr.Files = append(slices.Clip(attr.Files), writer.Fd())
	attr.Env = slices.Clone(attr.Env)
	for i, variable := range attr.Env {
		attr.Env[i] = hidden + variable
	}
	pid, err = syscall.ForkExec(helper, append([]string{helperName, s.helperArgument, errorFile, program}, argv...), &attr)
	_ = writer.Close() // nothing was written to it here
	if err != nil {
		return 0, err
	}
	said, _ := io.ReadAll(reader) // it ends with the helper's exec
	if errno, err := strconv.Atoi(string(said)); err == nil {
		_, _ = syscall.Wait4(pid, nil, 0, nil)
		return 0, syscall.Errno(errno)
	}
	return pid, nil
}
