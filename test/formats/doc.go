// Package formats holds the test that keeps what duly stores and sends
// independent of Go's names. See docs/formats.md.
package formats
