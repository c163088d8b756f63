package database

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/trust"
)

const sensitivePrefix = "SENSITIVE."

// A refusal is a URL that JDBC accepts and Millrace does not. Like every error
// about a URL it reads on from the property's name, and quotes no option's value.
type refusal string

func (r refusal) Error() string { return string(r) }

// An opener makes a driver's connector. Unlike the translation that returns it,
// it may read files and the environment.
type opener func() (driver.Connector, error)

// A target is a JDBC URL taken apart.
type target struct {
	dialect *Dialect
	// address is what stands between the scheme and the options.
	address        string
	user, password string
	// exposed says that the password is part of the URL.
	exposed bool
	// zone is the time zone of the server's dates and times, if the URL gives one.
	zone string
	// options holds, by lower-case name, those that are still to be translated.
	options map[string]option
	// host is where an opener keeps what it learns of servers.
	host *component.Host
}

type option struct{ name, value string }

func readTarget(c *component.Config) (*target, error) {
	to, err := parseURL(c.Text(urlProperty))
	if err != nil {
		return nil, err
	}
	for _, name := range c.Dynamic() {
		if c.Known(name) {
			to.set(strings.TrimPrefix(name, sensitivePrefix), c.Text(name))
		}
	}
	to.host = c.Host
	to.user = cmp.Or(c.Text("Database User"), to.take("user", "username"), to.user)
	to.password = cmp.Or(c.Text("Password"), to.take("password"), to.password)
	return to, nil
}

func parseURL(text string) (*target, error) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(text), "jdbc:")
	scheme, rest, found := strings.Cut(rest, ":")
	if !ok || !found {
		return nil, errors.New("is not a JDBC URL, such as jdbc:postgresql://db:5432/orders")
	}
	to := &target{options: map[string]option{}, dialect: map[string]*Dialect{
		"postgresql": postgres, "mysql": mySQL, "mariadb": mySQL, "singlestore": mySQL,
		"sqlserver": sqlServer, "oracle": oracle, "clickhouse": clickHouse, "ch": clickHouse,
	}[strings.ToLower(scheme)]}
	switch to.dialect {
	case nil:
		return nil, refusal(fmt.Sprintf("is for %.20q, and Millrace has drivers only for postgresql, mysql, mariadb, sqlserver, oracle and clickhouse", scheme))
	case sqlServer:
		to.address, rest, _ = strings.Cut(rest, ";")
		to.setBraced(rest)
	default:
		to.address, rest, _ = strings.Cut(rest, "?")
		for pair := range strings.SplitSeq(rest, "&") {
			name, value, _ := strings.Cut(strings.TrimPrefix(pair, "amp;"), "=") // as copied from XML
			if plain, err := url.QueryUnescape(value); err == nil {
				value = plain
			}
			to.set(name, value)
		}
	}
	_, to.exposed = to.options["password"]
	return to, nil
}

func (t *target) set(name, value string) {
	if name = strings.TrimSpace(name); name != "" {
		t.options[strings.ToLower(name)] = option{name, value}
	}
}

// take returns the first of some options that has a value, and marks them all as translated.
func (t *target) take(names ...string) (value string) {
	for _, name := range names {
		name = strings.ToLower(name)
		value = cmp.Or(value, t.options[name].value)
		delete(t.options, name)
	}
	return value
}

func (t *target) flag(names ...string) bool {
	return slices.Contains([]string{"true", "1", "yes"}, strings.ToLower(t.take(names...)))
}

// period takes an option that counts units of time. It is zero if there is none.
func (t *target) period(unit time.Duration, names ...string) time.Duration {
	n, _ := strconv.Atoi(t.take(names...))
	return time.Duration(max(n, 0)) * unit
}

// finish drops the options that only tune the Java driver, and refuses any that is left.
func (t *target) finish(meaningless string) error {
	t.take(strings.Fields(meaningless)...)
	for _, key := range slices.Sorted(maps.Keys(t.options)) {
		return refusal(fmt.Sprintf("has the option %.40q, which Millrace's %s driver lacks; remove it", t.options[key].name, t.dialect.Name))
	}
	return nil
}

// locate reads an address of the form //user:password@host:port/database, of which any part may be absent.
func (t *target) locate(defaultPort string) (hosts []string, database string, err error) {
	rest, ok := strings.CutPrefix(t.address, "//")
	if !ok {
		return nil, "", refusal("has to name its server as //HOST:PORT/DATABASE")
	}
	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		user, password, exposed := strings.Cut(rest[:at], ":")
		t.user, t.password, t.exposed, rest = cmp.Or(t.user, user), cmp.Or(t.password, password), t.exposed || exposed, rest[at+1:]
	}
	rest, database, _ = strings.Cut(rest, "/")
	if plain, err := url.PathUnescape(database); err == nil {
		database = plain
	}
	for text := range strings.SplitSeq(rest, ",") {
		host, port, err := net.SplitHostPort(text)
		if err != nil {
			host, port = strings.Trim(text, "[]"), defaultPort
		}
		if component.Port(port) != nil {
			return nil, "", errors.New("has a port that is not a number from 1 to 65535")
		}
		hosts = append(hosts, net.JoinHostPort(cmp.Or(host, "localhost"), port))
	}
	return hosts, database, nil
}

// locateOne is locate for a driver that cannot fail over.
func (t *target) locateOne(defaultPort string) (host, database string, err error) {
	hosts, database, err := t.locate(defaultPort)
	if err != nil {
		return "", "", err
	}
	if len(hosts) > 1 {
		return "", "", refusal("names several servers; name one, such as a Service or a proxy in front of them")
	}
	return hosts[0], database, nil
}

// A trustStore is the file of certificates that a URL names. The zero one stands for the system's.
type trustStore struct{ path, password string }

// verifying returns settings that check the server's certificate and name.
func (s trustStore) verifying(server string) (*tls.Config, error) {
	if host, _, err := net.SplitHostPort(server); err == nil {
		server = host
	}
	settings := &tls.Config{ServerName: server, MinVersion: tls.VersionTLS12}
	if s.path == "" {
		return settings, nil
	}
	data, err := os.ReadFile(strings.TrimPrefix(s.path, "file:"))
	if err != nil {
		return nil, err
	}
	certificates, err := trust.Certificates(data, s.password)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.path, err)
	}
	settings.RootCAs = x509.NewCertPool()
	for _, certificate := range certificates {
		settings.RootCAs.AddCert(certificate)
	}
	return settings, nil
}

func unverified(option, instead string) error {
	return refusal(fmt.Sprintf("has %s, but Millrace always verifies TLS; remove it, and give the server's authority in %s", option, instead))
}
