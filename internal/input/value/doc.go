// Package value reads the single values that people type: times, durations,
// sizes, schedules and command lines.
//
// An error quotes the value and says how to write it. The caller adds the flag,
// key or field that the value came from.
package value
