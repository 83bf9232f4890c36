// Package client calls the HTTP API. It is the command line's only way to the daemon.
package client
