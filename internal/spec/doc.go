// Package spec says what a job and a site are, as a user asks for them, and
// checks them. It reads no file and knows no daemon.
//
// Start with Job, which declares every option. Job.Checked gives a job its defaults and
// checks it, and Job.ForScheduler derives what the scheduler is told. A Sweep gives a job's
// tasks their parameters, which replace the placeholders in its command and paths.
//
// Every error from this package is the user's to mend, and names the cause and the fix.
package spec
