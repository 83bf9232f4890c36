package text

import (
	"fmt"
	"math"

	"github.com/duly-scheduler/duly/internal/ui/api"
)

// Share rounds so that neither the share nor its interval looks better than it is.
func Share(fates api.Fates) string {
	if fates.Share == nil {
		return ""
	}
	judged := fates.Met + fates.Missed
	return fmt.Sprintf("%d of %d, %d%% (95%% interval: %.0f%% to %.0f%%)",
		fates.Met, judged, 100*fates.Met/judged, math.Floor(100*fates.Share.Low), math.Ceil(100*fates.Share.High))
}

// LeftOut counts the jobs that are no part of the share.
func LeftOut(fates api.Fates) string {
	return Joined(", ",
		Some(fates.Open, "not yet due"), Some(fates.Failed, "failed before then"), Some(fates.Cancelled, "cancelled before then"))
}
