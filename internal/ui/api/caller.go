package api

import (
	"github.com/duly-scheduler/duly/internal/live/daemon"
)

// Role is what a caller may do.
type Role = daemon.Role

// The roles.
const (
	View  = daemon.View
	Admin = daemon.Admin
)
