package api

import (
	"github.com/duly-scheduler/duly/internal/spec"
)

// Role is what a caller may do.
type Role string

// The roles.
const (
	View  Role = "view"
	Admin Role = "admin"
)

// Allows reports whether r may do what needs another role.
func (r Role) Allows(needed Role) bool { return r == Admin || r == needed }

// Token is a named right to use the API over TCP.
type Token struct {
	Name    string    `json:"name"`
	Role    Role      `json:"role" enum:"view,admin" doc:"An admin can run any command as the daemon's account"`
	Created spec.Time `json:"created" required:"false" readOnly:"true"`

	Paused []Series `json:"paused_series,omitzero" required:"false" readOnly:"true" doc:"Only when it is revoked: the recurring jobs that this has paused"`
}

// NewToken is a token with its secret, which is shown this once.
type NewToken struct {
	Token
	Secret string `json:"token"`
}

// Session says who is calling.
type Session struct {
	Token *string `json:"token" doc:"Its name. Null for the daemon's owner"`
	Role  Role    `json:"role" enum:"view,admin"`
}

// Link signs one browser in.
type Link struct {
	URL     string    `json:"url" doc:"Only a path, if it was asked for over TCP"`
	Role    Role      `json:"role" enum:"view,admin"`
	Expires spec.Time `json:"expires"`
}
