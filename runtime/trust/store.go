package trust

import (
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"software.sslmate.com/src/go-pkcs12"
)

// The files of a [Store].
const (
	PEMFile = "truststore.pem"
	// PKCS12File has no password, since it holds nothing secret.
	PKCS12File = "truststore.p12"
	// KeystoreFile holds the client certificate and its key, or else [NoIdentity].
	KeystoreFile = "keystore.pem"
	// IndexFile says where each certificate came from.
	IndexFile = "sources.json"
)

// NoIdentity is a keystore that says that there is no client certificate. With
// it, one can come and go while the path in a flow's settings stays the same.
const NoIdentity = "# There is no client certificate.\n"

// MaxStoreSize is what a Secret holds. It fits about 380 certificates, of which
// the system's roots are 150.
const MaxStoreSize = 1 << 20

// ErrEmpty means that a store would trust nothing.
var ErrEmpty = errors.New("there is no certificate to trust")

// Inputs are what a [Store] is built from.
type Inputs struct {
	Trusted []Source
	// Clients should be no more than one.
	Clients     []Source
	SystemRoots bool
	// Last returns the files of the store that is in use, or nil. It is called
	// only if there is a fault.
	Last func() map[string][]byte
}

// A Store is a truststore and a keystore, built from Secrets.
type Store struct {
	// Files is nil if there is no usable store.
	Files map[string][]byte
	// Certificates lists all that Files holds but the system's roots.
	Certificates []Certificate
	// SystemRoots counts those.
	SystemRoots int
	// Faults says what could not be used.
	Faults []error
}

// A Certificate is one of a store's, with its origin.
type Certificate struct {
	*x509.Certificate
	Source string
	// Client tells the client certificate from a trusted one.
	Client bool
}

type index struct {
	Format int `json:"format"`
	// Trusted maps a source to positions in the PEM file.
	Trusted     map[string][]int `json:"trusted"`
	Client      string           `json:"client,omitempty"`
	SystemRoots int              `json:"systemRoots"`
}

const indexFormat = 1

// Build gathers a store. Equal inputs give equal files. A source that has a
// fault keeps what it gave to the last store, so it neither takes trust away
// nor holds up a change to another source.
func Build(in Inputs) *Store {
	s := &Store{}
	last := sync.OnceValue(func() *Store { return readStore(in.Last()) })
	for _, source := range in.Trusted {
		found, err := source.certificates()
		for _, c := range found {
			s.Certificates = append(s.Certificates, Certificate{c, source.Name, false})
		}
		if err != nil {
			s.keep(err, last(), func(c Certificate) bool { return !c.Client && c.Source == source.Name })
		}
	}
	keystore, err := s.addClient(in.Clients)
	if err != nil {
		if s.keep(err, last(), func(c Certificate) bool { return c.Client }); last().Files != nil {
			keystore = last().Files[KeystoreFile]
		}
	}
	var roots []*x509.Certificate
	if in.SystemRoots {
		roots = systemRoots()
	}
	if err := s.encode(roots, keystore); err != nil {
		last().Faults = append(s.Faults, err)
		return last()
	}
	return s
}

func (s *Store) keep(fault error, last *Store, wanted func(Certificate) bool) {
	s.Faults = append(s.Faults, fault)
	for _, c := range last.Certificates {
		if wanted(c) {
			s.Certificates = append(s.Certificates, c)
		}
	}
}

func (s *Store) addClient(clients []Source) (keystore []byte, err error) {
	none := []byte(NoIdentity)
	if len(clients) == 0 {
		return none, nil
	}
	if len(clients) > 1 {
		return none, fmt.Errorf("%s and %s are both the client certificate; take the label off one", clients[0].Name, clients[1].Name)
	}
	if keystore, err = clients[0].keystore(); err != nil {
		return none, err
	}
	s.listClient(clients[0].Name, keystore)
	return keystore, nil
}

func (s *Store) listClient(source string, keystore []byte) {
	if chain, err := pemCertificates(keystore); err == nil && len(chain) > 0 {
		s.Certificates = append(s.Certificates, Certificate{chain[0], source, true})
	}
}

func (s *Store) encode(roots []*x509.Certificate, keystore []byte) error {
	var raw [][]byte
	var entries []pkcs12.TrustStoreEntry
	positions := map[string]int{}
	place := func(c *x509.Certificate) int {
		if _, placed := positions[string(c.Raw)]; !placed {
			positions[string(c.Raw)] = len(raw)
			// Java keeps one certificate for each alias, and a renewed authority has its old subject.
			alias := fmt.Sprintf("%d %s", len(raw), strings.Map(asciiOnly, c.Subject.CommonName))
			raw, entries = append(raw, c.Raw), append(entries, pkcs12.TrustStoreEntry{Cert: c, FriendlyName: alias})
		}
		return positions[string(c.Raw)]
	}
	idx := index{Format: indexFormat, Trusted: map[string][]int{}, SystemRoots: len(roots)}
	s.Certificates = slices.DeleteFunc(s.Certificates, func(c Certificate) (repeated bool) {
		if c.Client {
			idx.Client = c.Source
			return false
		}
		at := place(c.Certificate)
		if repeated = slices.Contains(idx.Trusted[c.Source], at); !repeated {
			idx.Trusted[c.Source] = append(idx.Trusted[c.Source], at)
		}
		return repeated
	})
	for _, root := range roots {
		place(root)
	}
	if len(raw) == 0 {
		return ErrEmpty
	}

	p12, p12Err := pkcs12.Passwordless.EncodeTrustStoreEntries(entries, "")
	indexJSON, indexErr := json.Marshal(idx)
	files := map[string][]byte{PEMFile: certificatesPEM(raw), PKCS12File: p12, KeystoreFile: keystore, IndexFile: indexJSON}
	size := 0
	for _, data := range files {
		size += len(data)
	}
	if size > MaxStoreSize {
		return fmt.Errorf("the %d certificates take %d bytes, and a Secret holds %d; trust fewer, or turn the system roots off", len(raw), size, MaxStoreSize)
	}
	s.Files, s.SystemRoots = files, len(roots)
	return errors.Join(p12Err, indexErr)
}

func asciiOnly(r rune) rune {
	if r < ' ' || r > '~' {
		return '_'
	}
	return r
}

// readStore reverses encode. Files that it did not write make an empty store.
func readStore(files map[string][]byte) *Store {
	var idx index
	all, err := Certificates(files[PEMFile], "")
	if err != nil || json.Unmarshal(files[IndexFile], &idx) != nil || idx.Format != indexFormat {
		return &Store{}
	}
	s := &Store{Files: files, SystemRoots: idx.SystemRoots}
	for _, source := range slices.Sorted(maps.Keys(idx.Trusted)) {
		for _, at := range idx.Trusted[source] {
			if at < 0 || at >= len(all) {
				return &Store{}
			}
			s.Certificates = append(s.Certificates, Certificate{all[at], source, false})
		}
	}
	s.listClient(idx.Client, files[KeystoreFile])
	return s
}
