package core

import "github.com/duly-scheduler/duly/internal/sched/model"

// A chance moves all the time, and most jobs whose chance dips below their confidence end
// on time. So a job is at risk only when its chance has fallen to a share of its confidence.
// A higher share warns sooner, and more often in vain.
const (
	promisedRiskShare   = 0.7
	unpromisedRiskShare = 0.3

	// A window this short leaves nobody the time to act on a warning, so such a job must be nearly sure to miss.
	shortWindow          = model.Minute
	shortWindowRiskShare = 0.05
)

// isAtRisk is the one rule for whether a job with this outlook is at risk.
func isAtRisk(job *model.Job, outlook model.Outlook) bool {
	if outlook.Chance == nil {
		return false
	}
	share := unpromisedRiskShare
	switch {
	case job.Deadline.Sub(job.Submitted) < shortWindow:
		share = shortWindowRiskShare
	case job.Standing.Promised():
		share = promisedRiskShare
	}
	return *outlook.Chance < share*job.Confidence
}

// judge completes a planner's outlook with what the core knows: whether a task
// is stalled, whether the job is at risk, and why it is late or holds no promise.
func (c *Core) judge(job *model.Job, outlook model.Outlook) model.Outlook {
	outlook.Stall = firstStall(job)
	if outlook.Stall.Cause != "" && !outlook.Reason.Cause.Blocks() {
		// As things stand, the job never ends.
		outlook.Reason = outlook.Stall
		outlook.Expect, outlook.SafeBy = model.Never, model.Never
		if job.Deadline != model.Never {
			outlook.Chance = new(0.0)
		}
	}
	outlook.AtRisk = isAtRisk(job, outlook)

	// A planner says only what lowers the chance, which leaves open why a job with a good one holds no promise.
	switch reason := &outlook.Reason; {
	case reason.Cause.Blocks():
	case job.Deadline < c.env.Now:
		*reason = c.lateReason(job)
	case job.Standing.Promised() && outlook.Chance != nil && !outlook.AtRisk:
		*reason = model.Reason{}
	case reason.Cause != "" || job.Deadline == model.Never || job.Standing.Promised():
	case outlook.Chance == nil && job.Verdict.Reason.Cause == model.NoPromises:
		reason.Cause = model.NoPromises
	case outlook.Chance != nil && job.Standing == model.Standby && (job.Waiting() > 0 || job.IsPipeline()):
		reason.Cause = model.GivesWay
	default:
		reason.Cause = model.FellShort
	}
	return outlook
}
