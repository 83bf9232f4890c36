// Package spec says what a job and a site are, as a user asks for them, and
// checks them. It reads no file and knows no daemon.
//
// Every error from this package is the user's to mend, and names the cause and the fix.
package spec
