package model

import "slices"

// What can make a job late, besides NoSite, Crowded, InQueue, AtSite, AfterJob, Stalled and TooLong.
const (
	Drained    Cause = "drained"     // Site was drained, and no other that it may use was up
	Fault      Cause = "fault"       // its work was lost, or out of reach, at Site
	Failures   Cause = "failures"    // its tasks failed
	DaemonDown Cause = "daemon-down" // no daemon ran to start its tasks
)

// Delays accounts for the time that a job has lost before its deadline.
type Delays struct {
	Until Time    `json:"until,omitempty"` // the account is complete up to here
	Lost  []Delay `json:"lost,omitempty"`  // one for each cause
}

// Delay is the time that a job has lost to one cause. Its Reason is that of the latest occasion.
type Delay struct {
	Reason Reason   `json:"reason"`
	Length Duration `json:"length"`
}

// With returns the account with more time lost. It leaves d as it is.
func (d Delays) With(reason Reason, length Duration) Delays {
	if reason.Cause == "" || length <= 0 {
		return d
	}
	d.Lost = slices.Clone(d.Lost)
	i := slices.IndexFunc(d.Lost, func(delay Delay) bool { return delay.Reason.Cause == reason.Cause })
	if i < 0 {
		d.Lost = append(d.Lost, Delay{reason, length})
	} else {
		d.Lost[i] = Delay{reason, d.Lost[i].Length + length}
	}
	return d
}

// Opens returns the first moment at which the job may run.
func (j *Job) Opens() Time { return max(j.Submitted, j.NotBefore) }

// LateReason returns what made the job late, by an account of its delays. That is the longest
// delay, unless the job was too long from the start or lost little of its window.
// It is the zero Reason if the account does not reach the deadline.
func (j *Job) LateReason(delays Delays) Reason {
	// Delays are to blame once they add up to more than one part in so many of the job's window.
	const partsOfWindow = 5

	if delays.Until < j.Deadline {
		return Reason{}
	}
	var total Duration
	var longest Delay
	for _, delay := range delays.Lost {
		total += delay.Length
		if delay.Length > longest.Length {
			longest = delay
		}
	}
	neverFitted := j.Verdict.Reason.Cause == TooLong && j.Verdict.Expect > j.Deadline
	if neverFitted || total <= max(j.Deadline.Sub(j.Opens()), 0)/partsOfWindow {
		return Reason{Cause: TooLong, MadeLate: true}
	}
	longest.Reason.MadeLate = true
	return longest.Reason
}

// FinalOutlook returns the outlook of a job that is over. It holds only what made the job late, if it was.
func (j *Job) FinalOutlook() Outlook {
	outlook := NoOutlook()
	if j.State == JobDropped || j.Finished > j.Deadline {
		outlook.Reason = j.LateReason(j.Delays)
	}
	return outlook
}
