package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/duly-scheduler/duly/internal/input/tomlfile"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

// Listen says where the API is served over TCP. The zero value is nowhere.
type Listen struct {
	Address   string // HOST:PORT
	Cert, Key string // paths of PEM files, as written; both or neither
}

// IsLoopback reports whether a host, given without a port, can only mean this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// readAddress reads HOST:PORT, or a port alone, which is on loopback.
func readAddress(v tomlfile.Value) (string, error) {
	address, err := v.Text()
	if !strings.Contains(address, ":") {
		address = "127.0.0.1:" + address
	}
	_, port, malformed := net.SplitHostPort(address)
	if _, notPort := strconv.ParseUint(port, 10, 16); cmp.Or(err, malformed, notPort) != nil || strings.ContainsAny(address, "/ ") {
		return "", v.Want(`a port, or an address such as "127.0.0.1:7878"`)
	}
	return address, nil
}

// check refuses what would send tokens over a network in the clear.
func (l Listen) check() error {
	host, _, _ := net.SplitHostPort(l.Address)
	switch {
	case (l.Cert == "") != (l.Key == ""):
		return errors.New("tls_cert and tls_key go together; set both")
	case l.Address != "" && l.Cert == "" && !IsLoopback(host):
		return fmt.Errorf("listen: other machines can reach %s, so it needs TLS; set tls_cert and tls_key, or listen on 127.0.0.1", wording.Quote(l.Address))
	}
	return nil
}
