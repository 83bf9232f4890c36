package api

import (
	"github.com/duly-scheduler/duly/internal/live/auth"
)

// Role is what a caller may do.
type Role = auth.Role

// The roles.
const (
	View  = auth.View
	Admin = auth.Admin
)
