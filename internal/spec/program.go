package spec

// VariesProgram reports whether the sweep's tasks may each have another program, or the command names none.
func (s Sweep) VariesProgram(command []string) bool {
	return len(command) == 0 || !s.IsZero() && MayHoldPlaceholder(command[0])
}
