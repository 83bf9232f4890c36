package api

import "github.com/duly-scheduler/duly/internal/spec"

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
