package server

import (
	"github.com/duly-scheduler/duly/internal/live/submit"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

func skippedOf(s submit.Skipped) api.Skipped {
	return api.Skipped{Done: s.Done, Pending: s.Pending, LeftTo: listed(s.LeftTo)}
}
