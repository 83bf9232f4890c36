package model

// Crash is an end of a worker that one of its tasks may have caused. It is
// empty for every other end, such as a power cut, a preemption or a time limit.
type Crash string

// The kinds of crash.
const (
	Died    Crash = "died"    // it ended on a machine that stayed up, for which a task is only one possible cause
	Overran Crash = "overran" // its engine ended it for using more memory or disk than it may
)
