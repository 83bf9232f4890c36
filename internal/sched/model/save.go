package model

import "slices"

// SaveTrigger is what makes a job's tasks save: a signal's name without its SIG, or SavesItself.
type SaveTrigger string

// SavesItself is the trigger of a job that saves unasked, and gets no signal.
const SavesItself SaveTrigger = "self"

// Process is one of an attempt's processes.
type Process struct {
	PID     int    `json:"pid"`
	Program string `json:"program"`
}

// Save is a checkpoint that is safe off its site.
type Save struct {
	Count     int      `json:"count"` // which of its attempt's saves it is, from 1
	At        Time     `json:"at"`
	Signalled Process  `json:"signalled,omitzero"` // zero if it came unasked
	Took      Duration `json:"took,omitempty"`     // from that signal
	Copied    Duration `json:"copied,omitempty"`   // how long it took to bring home
	Size      Bytes    `json:"size"`
}

// Miss is a checkpoint that was wanted, and did not come about.
type Miss struct {
	At  Time   `json:"at"`
	Why string `json:"why"` // worded for the user
}

// SaveLog is what has come of an attempt's checkpoints.
type SaveLog struct {
	Recent []Save `json:"recent,omitempty"` // oldest first
	Miss   Miss   `json:"miss,omitzero"`    // the last, whether or not a save has followed
}

// savesLogged bounds the log, which is stored again at each save.
const savesLogged = 20

// Add takes in the newest save. Copies of the log stay as they are.
func (l *SaveLog) Add(save Save) {
	l.Recent = append(slices.Clip(l.Recent[max(0, len(l.Recent)+1-savesLogged):]), save)
}

// Trouble says why the attempt does not save, or is empty if it has since its last miss.
func (l *SaveLog) Trouble() string {
	if n := len(l.Recent); n > 0 && l.Recent[n-1].At > l.Miss.At {
		return ""
	}
	return l.Miss.Why
}

// Suspendable reports whether a policy can count on the attempt to save and stop.
// One that was put in its place by hand is left there.
func (a *Attempt) Suspendable() bool {
	return a.Job.Checkpoints && a.Started() && a.Intent == "" && a.SaveLog.Trouble() == "" && a.Job.Destination(a.Task) == nil
}
