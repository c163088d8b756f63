// Package ssl holds the services that give processors their TLS settings.
//
// A service reads its files at start and again whenever they change, so a
// renewed certificate or a newly trusted authority needs no restart. Files that
// stop making sense are logged, and the last good ones stay in use. Peers are
// always verified, by crypto/tls itself.
package ssl

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/trust"
)

// A Provider is the interface behind every "SSL Context Service" property.
type Provider interface {
	// ClientConfig returns the settings for a connection made now. It is cheap,
	// and gives the same pointer until the files change, so ask for each new
	// connection. The result is shared: clone it to set ServerName or the like.
	ClientConfig() *tls.Config
	// ServerConfig returns settings for a listener, which follow the files by
	// themselves. It fails if the service has no private key.
	ServerConfig(auth tls.ClientAuthType, protocols ...string) (*tls.Config, error)
	// HasTruststore reports whether the service names its own authorities
	// rather than the system's.
	HasTruststore() bool
}

// recheck is how long a change to a file may go unnoticed.
const recheck = time.Second

// material is what a service's files hold. Either part may be absent.
type material struct {
	identity    *tls.Certificate
	authorities []*x509.Certificate
}

// A loader makes material out of resources, which it gets through read.
type loader func(read func(component.Resource) ([]byte, error)) (material, error)

type provider struct {
	load     loader
	min, max uint16
	log      *slog.Logger

	mu      sync.Mutex
	config  *tls.Config
	checked time.Time
	// seen holds the files as the last load found them, good or not.
	seen map[string]string
}

func protocolProperty(aliases ...string) component.Property {
	const old = "it is no longer secure; use TLS"
	return component.Property{
		Name: "TLS Protocol", Aliases: aliases, Default: "TLS",
		Description: "The versions of TLS to speak.",
		Choices: []component.Choice{
			component.Labelled("TLS", "SSL", "TLS 1.3 or 1.2."),
			{Value: "TLSv1.3", Description: "Only TLS 1.3."},
			{Value: "TLSv1.2", Description: "Only TLS 1.2."},
			{Value: "TLSv1.1", Unsupported: old},
			{Value: "TLSv1", Unsupported: old},
			{Value: "SSLv3", Unsupported: old},
		},
	}
}

func newProvider(c *component.Config, load loader) (any, error) {
	p := &provider{load: load, min: tls.VersionTLS12, log: c.Log, checked: time.Now()}
	switch c.Text("TLS Protocol") {
	case "TLSv1.2":
		p.max = tls.VersionTLS12
	case "TLSv1.3":
		p.min = tls.VersionTLS13
	}
	return p, p.reload()
}

func (p *provider) reload() error {
	p.seen = map[string]string{}
	m, err := p.load(func(r component.Resource) ([]byte, error) {
		if r.Kind == component.Text {
			return []byte(r.Value), nil
		}
		data, err := readFile(r.Value)
		p.seen[r.Value] = string(data)
		return data, err
	})
	if err != nil {
		return err
	}
	config := &tls.Config{MinVersion: p.min, MaxVersion: p.max}
	if m.identity != nil {
		config.Certificates = []tls.Certificate{*m.identity}
	}
	if m.authorities != nil {
		config.RootCAs = x509.NewCertPool()
		for _, authority := range m.authorities {
			config.RootCAs.AddCert(authority)
		}
	}
	p.config = config
	return nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, trust.MaxSize+1))
}

// changed compares contents, since times do not survive every way of mounting.
func (p *provider) changed() bool {
	for path, seen := range p.seen {
		// A file that cannot be read counts as empty, and reload says why.
		if data, _ := readFile(path); string(data) != seen {
			return true
		}
	}
	return false
}

func (p *provider) ClientConfig() *tls.Config {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.checked) < recheck {
		return p.config
	}
	p.checked = time.Now()
	if p.changed() {
		if err := p.reload(); err != nil {
			p.log.Error("the TLS files changed and cannot be used; keeping the last good ones", "error", err)
		} else {
			p.log.Info("loaded the changed TLS files")
		}
	}
	return p.config
}

func (p *provider) ServerConfig(auth tls.ClientAuthType, protocols ...string) (*tls.Config, error) {
	if len(p.ClientConfig().Certificates) == 0 {
		return nil, errors.New("the SSL Context Service has no private key, which a server needs; give it a keystore")
	}
	return &tls.Config{NextProtos: protocols, GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		config := p.ClientConfig().Clone()
		config.ClientAuth, config.ClientCAs, config.NextProtos = auth, config.RootCAs, protocols
		return config, nil
	}}, nil
}

func (p *provider) HasTruststore() bool { return p.ClientConfig().RootCAs != nil }

// in names the property and the file that an error is about.
func in(property string, r component.Resource, err error) error {
	if r.Kind == component.Text {
		return fmt.Errorf("property %q cannot be used: %w", property, err)
	}
	return fmt.Errorf("property %q: %s cannot be used: %w", property, r.Value, err)
}
