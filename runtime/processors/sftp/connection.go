// Package sftp holds the processors for SFTP servers.
//
// A processor keeps one connection to each server, which its tasks share and
// which closes after Data Timeout without traffic. A server that is down, slow
// or refuses the login keeps FlowFiles queued.
package sftp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/firstuse"
	"millrace.dev/millrace/runtime/stall"
)

// define completes a definition with the settings of the connection.
func define(name string, d component.Definition) *component.Definition {
	scope := component.FlowFileAttributes
	if d.Input == component.InputForbidden {
		scope = component.Environment
	}
	algorithms := func(name, what string) component.Property {
		return component.Property{Name: name, Expressions: component.Environment, Description: "The " + what + " to allow, separated by commas."}
	}
	d.Type = "org.apache.nifi.processors.standard." + name
	d.Properties = slices.Concat([]component.Property{
		{Name: "Hostname", Required: true, Expressions: scope, Validate: component.NonEmpty, Description: "The server."},
		{Name: "Port", Required: true, Default: "22", Expressions: scope, Validate: component.Port, Description: "Its port."},
		{Name: "Username", Required: true, Expressions: scope, Validate: component.NonEmpty, Description: "The user to log in as."},
		{Name: "Password", Sensitive: true, Expressions: scope, Description: "The user's password."},
		{Name: "Private Key Path", Expressions: scope, Description: "The file of the user's private key, in OpenSSH's format or PEM."},
		{Name: "Private Key Passphrase", Sensitive: true, Expressions: scope, Description: "The passphrase of that key."},
	}, d.Properties, []component.Property{
		component.RequiredFlag("Strict Host Key Checking", "false", "Refuses a server whose key is not in Host Key File. Otherwise a server's first key is remembered, and any other is refused."),
		{Name: "Host Key File", Resource: component.File, DependsOn: component.When("Strict Host Key Checking", "true"),
			Description: "The servers' keys, in the format of known_hosts. Without it, ~/.ssh/known_hosts."},
		{Name: "Connection Timeout", Required: true, Default: "30 sec", Validate: component.TimePeriod, Description: "How long to wait for a connection."},
		{Name: "Data Timeout", Required: true, Default: "30 sec", Validate: component.TimePeriod, Description: "How long to wait for data to move on it."},
		algorithms("Ciphers Allowed", "ciphers"), algorithms("Key Algorithms Allowed", "host key algorithms"),
		algorithms("Key Exchange Algorithms Allowed", "key exchanges"), algorithms("Message Authentication Codes Allowed", "MACs"),
		{Name: "Proxy Configuration Service", Aliases: []string{"proxy-configuration-service"}, Unsupported: noProxy, Description: "A service that describes a proxy."},
		{Name: "Proxy Type", Default: "DIRECT", Unsupported: noProxy, Description: "The kind of proxy."},
	})
	d.Ignored = append(d.Ignored, "Send Keep Alive On Timeout", "Use Compression", "Disable Directory Listing", "Algorithm Negotiation",
		"Proxy Host", "Proxy Port", "Http Proxy Username", "Http Proxy Password")
	d.Migrate = func(_ string, p component.Properties) {
		if p["Algorithm Negotiation"].Text == "DEFAULT" {
			for _, key := range []string{"Ciphers", "Key Algorithms", "Key Exchange Algorithms", "Message Authentication Codes"} {
				delete(p, key+" Allowed")
			}
		}
	}
	d.Check = func(c *component.Config) {
		if !c.Has("Password") && !c.Has("Private Key Path") {
			c.Missing("Password", "or Private Key Path is needed, and exports leave passwords out; supply one from a Secret with propertyRefs")
		}
		if !c.Bool("Strict Host Key Checking") {
			c.Warn("Strict Host Key Checking", "is false, so whichever key a server shows first is believed; set it to true, with a Host Key File")
		}
	}
	return &d
}

const noProxy = "SFTP connections are direct"

// A login is a server, and how to get into it.
type login struct{ host, port, user, password, keyPath, passphrase string }

// maxConnections bounds the connections that are kept when attributes choose the server.
const maxConnections = 32

// A pool is a processor's connections.
type pool struct {
	templates []*expression.Template
	dialer    stall.Dialer
	config    ssh.ClientConfig
	// knownHosts is the file of the servers' keys. Without one, they are trusted on first use.
	knownHosts string
	met        firstuse.Memory

	mu   sync.Mutex
	open map[login]*connection
}

type connection struct {
	*sftp.Client
	transport *ssh.Client
}

func newPool(c *component.Config) *pool {
	list := func(name string) []string {
		// An empty list would allow nothing, and nil allows the defaults.
		return append([]string(nil), component.SplitList(c.Text(name))...)
	}
	p := &pool{
		dialer: stall.Dialer{Connect: c.Duration("Connection Timeout"), Silence: c.Duration("Data Timeout")}, open: map[login]*connection{},
		config: ssh.ClientConfig{
			Config:            ssh.Config{Ciphers: list("Ciphers Allowed"), KeyExchanges: list("Key Exchange Algorithms Allowed"), MACs: list("Message Authentication Codes Allowed")},
			HostKeyAlgorithms: list("Key Algorithms Allowed"),
		},
		met: firstuse.Memory{Host: c.Host, Instead: "set Strict Host Key Checking and a Host Key File"},
	}
	if c.Bool("Strict Host Key Checking") {
		home, _ := os.UserHomeDir() // with none, opening the file says so
		p.knownHosts = cmp.Or(c.Text("Host Key File"), filepath.Join(home, ".ssh", "known_hosts"))
	}
	for _, name := range []string{"Hostname", "Port", "Username", "Password", "Private Key Path", "Private Key Passphrase"} {
		p.templates = append(p.templates, cmp.Or(c.Expression(name), expression.Literal("")))
	}
	return p
}

func (p *pool) login(f *component.FlowFile) (l login, err error) {
	for i, field := range []*string{&l.host, &l.port, &l.user, &l.password, &l.keyPath, &l.passphrase} {
		if *field, err = p.templates[i].Eval(f); err != nil {
			return l, err
		}
	}
	if l.host == "" || component.Port(l.port) != nil {
		return l, errors.New(`property "Hostname" or "Port" gave no usable value; set the attributes that they use`)
	}
	return l, nil
}

// with runs an operation on a connection. An error that is not the server's
// answer to it is marked by [component.Retry], and ends the connection.
func (p *pool) with(ctx context.Context, l login, operation func(*sftp.Client) error) error {
	c, err := p.connect(ctx, l)
	if err != nil {
		// A key file that is missing must not pass for a remote file that is.
		return component.Retry(fmt.Errorf("connecting to %s: %s", net.JoinHostPort(l.host, l.port), err.Error()))
	}
	defer context.AfterFunc(ctx, func() { c.transport.Close() })()
	if err = operation(c.Client); err == nil || isAnswer(err) {
		return err
	}
	p.drop(l, c)
	return component.Retry(err)
}

func isAnswer(err error) bool {
	_, status := errors.AsType[*sftp.StatusError](err)
	return status || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrInvalid)
}

func (p *pool) drop(l login, c *connection) {
	c.transport.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open[l] == c {
		delete(p.open, l)
	}
}

func (p *pool) Stop(context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.open {
		c.transport.Close()
	}
	return nil
}

func (p *pool) connect(ctx context.Context, l login) (*connection, error) {
	p.mu.Lock()
	c := p.open[l]
	p.mu.Unlock()
	if c != nil {
		return c, nil
	}
	// Unlocked, so that one server that hangs holds up no other.
	c, err := p.dial(ctx, l)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if other := p.open[l]; other != nil {
		c.transport.Close()
		return other, nil
	}
	for key, old := range p.open {
		if len(p.open) >= maxConnections {
			old.transport.Close()
			delete(p.open, key)
		}
	}
	p.open[l] = c
	go func() {
		_ = c.Wait() // Whatever was using it has the error.
		p.drop(l, c)
	}()
	return c, nil
}

func (p *pool) dial(ctx context.Context, l login) (_ *connection, err error) {
	config, address := p.config, net.JoinHostPort(l.host, l.port)
	config.User = l.user
	if config.Auth, err = l.methods(); err != nil {
		return nil, err
	}
	if err := p.checkHost(ctx, &config, address); err != nil {
		return nil, err
	}
	socket, err := p.dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	conn, channels, requests, err := ssh.NewClientConn(socket, address, &config)
	if err != nil {
		return nil, err
	}
	c := &connection{transport: ssh.NewClient(conn, channels, requests)}
	if c.Client, err = sftp.NewClient(c.transport, sftp.UseConcurrentWrites(true), sftp.UseFstat(true)); err != nil {
		return nil, errors.Join(err, c.transport.Close())
	}
	return c, nil
}

func (l login) methods() (methods []ssh.AuthMethod, err error) {
	if l.keyPath != "" {
		data, err := os.ReadFile(l.keyPath)
		if err != nil {
			return nil, err
		}
		signer, err := ssh.ParsePrivateKey(data)
		if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked && l.passphrase != "" {
			signer, err = ssh.ParsePrivateKeyWithPassphrase(data, []byte(l.passphrase))
		}
		if err != nil {
			return nil, fmt.Errorf("reading the private key %s: %w", l.keyPath, err)
		}
		methods = append(methods, ssh.PublicKeys(signer))
	}
	if l.password != "" {
		methods = append(methods, ssh.Password(l.password), ssh.KeyboardInteractive(func(_, _ string, questions []string, _ []bool) ([]string, error) {
			return slices.Repeat([]string{l.password}, len(questions)), nil
		}))
	}
	return methods, nil
}
