package client

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/duly-scheduler/duly/internal/input/config"
)

const connectPatience = 15 * time.Second

// NewRemote returns a client of the daemon at a URL. With nil for roots,
// it trusts the system's certificates.
func NewRemote(server, token string, roots *x509.CertPool) (*Client, error) {
	address, err := url.Parse(server)
	switch {
	case err != nil, address.Scheme != "http" && address.Scheme != "https", address.Host == "", address.User != nil, address.RawQuery+address.Fragment != "":
		return nil, errors.New("write a URL such as https://head.example.org:7878")
	case address.Scheme == "http" && !config.IsLoopback(address.Hostname()):
		return nil, fmt.Errorf("the token would cross the network in the clear; write https://%s", address.Host)
	}
	// A daemon that was there a moment ago is probably restarting, so that counts as being cut off.
	var reached atomic.Bool
	through := func(dial func(context.Context, string, string) (net.Conn, error)) func(context.Context, string, string) (net.Conn, error) {
		return func(ctx context.Context, network, hostPort string) (net.Conn, error) {
			conn, err := dial(ctx, network, hostPort)
			if err != nil && !reached.Load() {
				return nil, dialError{unreachable(server, err)}
			}
			reached.Store(true)
			return conn, err
		}
	}
	plain := &net.Dialer{Timeout: connectPatience}
	secure := &tls.Dialer{NetDialer: plain, Config: &tls.Config{RootCAs: roots}}
	return &Client{server: strings.TrimRight(server, "/"), token: token, http: http.Client{
		Transport: &http.Transport{DialContext: through(plain.DialContext), DialTLSContext: through(secure.DialContext)},
	}}, nil
}

func unreachable(server string, err error) error {
	if errors.As(err, new(x509.UnknownAuthorityError)) {
		return fmt.Errorf("cannot reach %s: %w; set DULY_CA to a file with its certificate", server, err)
	}
	return fmt.Errorf("cannot reach %s: %w", server, err)
}
