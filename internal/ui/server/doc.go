// Package server serves the HTTP API: to the daemon's owner on a socket, and to
// holders of a token or a browser's session on a TCP port.
package server
