package api

import "github.com/duly-scheduler/duly/internal/spec"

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
