package trust

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
)

// ErrMissing means that a [Source] does not exist.
var ErrMissing = errors.New("was not found")

// A Source is a Secret that a [Store] draws on.
type Source struct {
	// Name says which, as messages should.
	Name string
	// Entries is nil if the Secret does not exist.
	Entries map[string][]byte
}

func isPassword(key string) bool {
	key = strings.ToLower(key)
	return strings.Contains(key, "password") || strings.Contains(key, "passphrase") || strings.HasSuffix(key, "storepass")
}

// withPasswords calls open with each password that an entry may have, until one is right.
func withPasswords[T any](s Source, open func(password string) (T, error)) (result T, err error) {
	var passwords []string
	for _, key := range slices.Sorted(maps.Keys(s.Entries)) {
		if isPassword(key) {
			// A password that came from a file or from echo ends with a line break.
			passwords = append(passwords, string(s.Entries[key]), strings.TrimRight(string(s.Entries[key]), "\r\n"))
		}
	}
	for _, password := range append(passwords, "", "changeit") {
		if result, err = open(password); !errors.Is(err, ErrPassword) {
			return result, err
		}
	}
	return result, fmt.Errorf("%w; put the password under the key \"password\"", err)
}

// certificates returns those of all the entries. It passes over private keys,
// and over entries that neither their name nor their content makes certificates.
func (s Source) certificates() (all []*x509.Certificate, err error) {
	if s.Entries == nil {
		return nil, fmt.Errorf("%s %w; create it", s.Name, ErrMissing)
	}
	for _, key := range slices.Sorted(maps.Keys(s.Entries)) {
		data, extension := s.Entries[key], strings.ToLower(path.Ext(key))
		found, err := withPasswords(s, func(password string) ([]*x509.Certificate, error) { return Certificates(data, password) })
		named := slices.Contains([]string{".crt", ".cer", ".cert", ".pem", ".der", ".jks", ".p12", ".pfx"}, extension)
		switch {
		case err == nil:
			all = append(all, found...)
		case len(data) == 0 || extension == ".key" || errors.Is(err, errOnlyKey):
		case !named && (errors.Is(err, errFormat) || errors.Is(err, errNoCertificate)):
		default:
			return nil, fmt.Errorf("the key %q of %s cannot be used: %w", key, s.Name, err)
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s holds no certificate; add one as PEM, DER, JKS or PKCS12", s.Name)
	}
	return all, nil
}

// keystore returns the chain and the key of a kubernetes.io/tls Secret as one PEM file.
func (s Source) keystore() ([]byte, error) {
	chain, key := s.Entries["tls.crt"], s.Entries["tls.key"]
	if len(chain) == 0 || len(key) == 0 {
		return nil, fmt.Errorf("%s needs the keys tls.crt and tls.key to be a client certificate", s.Name)
	}
	file, err := withPasswords(s, func(password string) ([]byte, error) {
		identity, err := Identity(slices.Concat(chain, []byte("\n"), key), password, "")
		if err != nil {
			return nil, err
		}
		key, err := keyPEM(identity.PrivateKey)
		return append(certificatesPEM(identity.Certificate), key...), err
	})
	if err != nil {
		return nil, fmt.Errorf("%s cannot be the client certificate: %w", s.Name, err)
	}
	return file, nil
}

func certificatesPEM(certificates [][]byte) (file []byte) {
	for _, der := range certificates {
		file = append(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	return file
}

// systemRoots reads the bundle that crypto/x509 does, since a pool cannot be listed.
var systemRoots = sync.OnceValue(func() (roots []*x509.Certificate) {
	for _, name := range []string{
		os.Getenv("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
	} {
		data, err := os.ReadFile(name)
		if err != nil {
			continue
		}
		for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
			if root, err := x509.ParseCertificate(block.Bytes); err == nil {
				roots = append(roots, root)
			}
		}
		break
	}
	return roots
})
