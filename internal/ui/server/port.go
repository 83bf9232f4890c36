package server

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"

	"github.com/duly-scheduler/duly/internal/input/config"
)

const (
	headerPatience  = 10 * time.Second
	idlePatience    = time.Minute
	maxHeader       = 64 << 10
	mostConnections = 1024
	anyLoopbackPort = "127.0.0.1:0"
)

// port is the TCP listener, which is open only while it is asked for.
type port struct {
	handler     http.Handler
	log         *slog.Logger
	certificate atomic.Pointer[tls.Certificate]
	leaving     sync.WaitGroup // servers that were shut

	mu       sync.Mutex
	demanded bool // by a browser's link
	closed   bool // for good
	listen   config.Listen
	listener net.Listener // nil while it is shut
	server   *http.Server
	trouble  string // as last logged
}

// demand is follow, but opens a port on loopback if the settings name none.
func (p *port) demand(listen config.Listen) (url string, err error) {
	p.mu.Lock()
	p.demanded = true
	p.mu.Unlock()
	return p.follow(listen)
}

// follow opens, moves or shuts the port as the settings say, and returns its URL, if it is open.
func (p *port) follow(listen config.Listen) (url string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if listen.Address == "" {
		listen = (config.Listen{})
		if p.demanded {
			listen.Address = anyLoopbackPort
		}
	}
	if listen != p.listen {
		p.shut()
		p.listen, p.trouble = listen, ""
	}
	if p.closed || listen.Address == "" {
		return "", nil
	}
	if p.listener == nil {
		if err := p.open(); err != nil {
			err = fmt.Errorf("cannot serve the API as duly.toml says: %w", err)
			if p.trouble != err.Error() {
				p.log.Warn("the port is shut", "error", err)
			}
			p.trouble = err.Error()
			return "", err
		}
	}
	return p.url(), nil
}

func (p *port) open() error {
	listen := p.listen
	p.certificate.Store(nil)
	if listen.Cert != "" {
		if err := p.readCertificate(listen); err != nil {
			return fmt.Errorf("tls_cert and tls_key: %w", err)
		}
	}
	listener, err := net.Listen("tcp", listen.Address)
	if err != nil {
		return err
	}
	listener = netutil.LimitListener(listener, mostConnections)
	if listen.Cert != "" {
		listener = tls.NewListener(listener, &tls.Config{
			NextProtos: []string{"h2", "http/1.1"},
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
				_ = p.readCertificate(listen) // halfway through a renewal, the old one serves
				return p.certificate.Load(), nil
			},
		})
	}
	server := &http.Server{
		Handler: p.handler, ReadHeaderTimeout: headerPatience, IdleTimeout: idlePatience, MaxHeaderBytes: maxHeader,
		ErrorLog: slog.NewLogLogger(p.log.Handler(), slog.LevelDebug), // or strangers could fill the log with failed handshakes
	}
	p.listener, p.server = listener, server
	go func() { _ = server.Serve(listener) }() // it ends only by shut
	return nil
}

func (p *port) readCertificate(listen config.Listen) error {
	pair, err := tls.LoadX509KeyPair(listen.Cert, listen.Key)
	if err == nil {
		p.certificate.Store(&pair)
	}
	return err
}

func (p *port) leaf() *x509.Certificate {
	if pair := p.certificate.Load(); pair != nil {
		return pair.Leaf
	}
	return nil
}

// url names the port as a browser can verify it.
func (p *port) url() string {
	address, leaf := p.listener.Addr().String(), p.leaf()
	if leaf == nil {
		return "http://" + address
	}
	host, _, _ := net.SplitHostPort(p.listen.Address)
	bound := netip.MustParseAddrPort(address)
	names := append([]string{host}, leaf.DNSNames...)
	for _, ip := range leaf.IPAddresses {
		names = append(names, ip.String())
	}
	for _, name := range names {
		if leaf.VerifyHostname(name) == nil && !strings.Contains(name, "*") {
			return "https://" + net.JoinHostPort(name, fmt.Sprint(bound.Port()))
		}
	}
	return "https://" + address
}

// shut frees the address at once, and gives the answers that are under way a moment.
func (p *port) shut() {
	if server := p.server; server != nil {
		_ = p.listener.Close()
		p.leaving.Go(func() { shutDownServer(server) })
		p.listener, p.server = nil, nil
	}
}

func (p *port) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.shut()
}
