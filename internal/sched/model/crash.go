package model

// Crash is an end of a worker that one of its tasks may have caused. It is
// empty for every other end, such as a power cut, a preemption or a time limit.
type Crash string

// The kinds of crash.
const (
	Died        Crash = "died"         // it ended on a machine that stayed up, for which a task is only one possible cause
	Overran     Crash = "overran"      // its engine ended it for using more memory than it may
	OverranDisk Crash = "overran-disk" // its engine ended it for using more disk than it may
)

// IsOverrun reports whether the worker's engine ended it for exceeding one of its limits.
func (c Crash) IsOverrun() bool { return c == Overran || c == OverranDisk }
