package cli

import (
	"context"
	"crypto/x509"
	"net"
	"os"
	"strings"
	"unicode"

	"github.com/duly-scheduler/duly/internal/ui/client"
)

// The variables that point the command line at another daemon.
const (
	serverVariable = "DULY_SERVER"
	tokenVariable  = "DULY_TOKEN"
	caVariable     = "DULY_CA"
)

// isRemote reports whether the daemon may be another account's, or on another
// machine. This process's environment and logins are then of no use to it.
func isRemote() bool { return os.Getenv(serverVariable) != "" }

// connect returns a client of the daemon that DULY_SERVER names, or else of the
// one that dial reaches. A bad variable fails only the commands that need a daemon.
func connect(dial client.Dialer) *client.Client {
	if !isRemote() {
		return client.New(dial)
	}
	remote, err := remoteClient()
	if err != nil {
		return client.New(func(context.Context) (net.Conn, error) { return nil, err })
	}
	return remote
}

func remoteClient() (*client.Client, error) {
	token := strings.TrimSpace(os.Getenv(tokenVariable))
	if token == "" || strings.ContainsFunc(token, unicode.IsControl) {
		return nil, usagef("%s is set, so %s must hold one token, from `duly token add` on that daemon's machine", serverVariable, tokenVariable)
	}
	var roots *x509.CertPool
	if path := os.Getenv(caVariable); path != "" {
		pem, err := os.ReadFile(path)
		if err != nil {
			return nil, usagef("%s: %w", caVariable, err)
		}
		roots = x509.NewCertPool()
		if !roots.AppendCertsFromPEM(pem) {
			return nil, usagef("%s: %s holds no certificate in PEM; use a copy of the daemon's tls_cert", caVariable, path)
		}
	}
	remote, err := client.NewRemote(strings.TrimSpace(os.Getenv(serverVariable)), token, roots)
	if err != nil {
		return nil, usagef("%s: %w", serverVariable, err)
	}
	return remote, nil
}
