package runner

import (
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// AfterSetup returns a command that runs setup in the home folder, and then
// becomes the given one with its one further argument. setup sees no arguments,
// which a sourced script would take for its own, nor the runner's lock.
func AfterSetup(setup string, command []string) []string {
	if setup == "" {
		return command
	}
	shell, err := exec.LookPath("bash") // for source, and the functions of module and conda
	if err != nil {
		shell = "/bin/sh"
	}
	return []string{shell, "-c", fmt.Sprintf(`duly_spool=$1; shift; cd; eval %s 3>&- || exit; exec %s "$duly_spool"`,
		shellescape.Quote(setup), shellescape.QuoteCommand(command)), "setup"}
}

// skipBashrc keeps a task's bash from taking itself for the shell that sshd
// started, which would read ~/.bashrc and so undo the site's setup. bash does
// that if it finds one of sshd's variables, and no shell above it in SHLVL.
func skipBashrc(env []string) []string {
	fromSSH, level := false, 0
	for _, entry := range env {
		switch name, value, _ := strings.Cut(entry, "="); name {
		case "SSH_CLIENT", "SSH2_CLIENT":
			fromSSH = true
		case "SHLVL":
			level, _ = strconv.Atoi(value) // bash also takes anything else for 0.
		}
	}
	if !fromSSH || level > 0 {
		return env
	}
	env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, "SHLVL=") })
	return append(env, "SHLVL=1")
}
