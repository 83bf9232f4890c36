// Package api holds the types that travel over the daemon's HTTP interface.
// Package server answers with them, and package client asks with them.
//
// A value that is not known is null. A failed request is answered with an RFC
// 9457 problem, whose status is 4xx if the request is to blame and changed nothing.
package api

const (
	// Prefix begins the path of every versioned route.
	Prefix = "/v1"
	// StoreHeader names the daemon's store in every answer. A request that has it is for that store alone.
	StoreHeader = "Duly-Store"
	// MaxBody is the most bytes that a request may have. It leaves room for the largest --each file, which grows as JSON.
	MaxBody = 256 << 20
)
