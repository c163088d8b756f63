package trust

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"golang.org/x/crypto/cryptobyte"
)

func openJKS(data []byte, password string) (keystore.KeyStore, error) {
	store := keystore.New(keystore.WithOrderedAliases(), keystore.WithCaseExactAliases())
	if !jksLengthsFit(data) {
		return store, errors.New("it is a JKS file that is cut short or damaged")
	}
	// With the layout sound, only the closing checksum can fail, and by then the
	// entries are loaded.
	if err := store.Load(bytes.NewReader(data), latin1(password)); err != nil && password != "" {
		return store, ErrPassword
	}
	return store, nil
}

// latin1 suits the library, which widens each byte to one of Java's characters.
func latin1(password string) (narrow []byte) {
	for _, r := range password {
		narrow = append(narrow, byte(r))
	}
	return narrow
}

// jksLengthsFit checks every length and count against the size of the file. The
// library allocates whatever they say, which would end the process.
func jksLengthsFit(data cryptobyte.String) bool {
	const (
		magicSize, dateSize, checksumSize = 4, 8, 20
		keyEntry, certificateEntry        = 1, 2
	)
	var version, entries, tag, size uint32
	var text cryptobyte.String
	skipBytes := func() bool { return data.ReadUint32(&size) && data.Skip(int(size)) }
	if !data.Skip(magicSize) || !data.ReadUint32(&version) || version != 1 && version != 2 || !data.ReadUint32(&entries) {
		return false
	}
	for range entries {
		if !data.ReadUint32(&tag) || !data.ReadUint16LengthPrefixed(&text) || !data.Skip(dateSize) {
			return false
		}
		certificates := uint32(1)
		if tag != certificateEntry && (tag != keyEntry || !skipBytes() || !data.ReadUint32(&certificates)) {
			return false
		}
		for range certificates {
			if version == 2 && !data.ReadUint16LengthPrefixed(&text) || !skipBytes() {
				return false
			}
		}
	}
	return len(data) >= checksumSize
}

func jksCertificates(data []byte, password string) ([]*x509.Certificate, error) {
	store, err := openJKS(data, password)
	if err != nil {
		return nil, err
	}
	var stored []keystore.Certificate
	for _, alias := range store.Aliases() {
		if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
			stored = append(stored, entry.Certificate)
		} else if chain, _ := store.GetPrivateKeyEntryCertificateChain(alias); len(chain) > 0 {
			// Java trusts a key's own certificate, and not its issuers.
			stored = append(stored, chain[0])
		}
	}
	return parseStored(stored)
}

func jksIdentity(data []byte, password, keyPassword string) (tls.Certificate, error) {
	store, err := openJKS(data, password)
	if err != nil {
		return tls.Certificate{}, err
	}
	for _, alias := range store.Aliases() {
		if !store.IsPrivateKeyEntry(alias) {
			continue
		}
		entry, err := store.GetPrivateKeyEntry(alias, latin1(keyPassword))
		if err != nil {
			return tls.Certificate{}, fmt.Errorf("key %q: %w", alias, ErrPassword)
		}
		key, keyErr := x509.ParsePKCS8PrivateKey(entry.PrivateKey)
		chain, chainErr := parseStored(entry.CertificateChain)
		if err := errors.Join(keyErr, chainErr); err != nil {
			return tls.Certificate{}, fmt.Errorf("key %q: %w", alias, err)
		}
		return assemble(key, chain)
	}
	return tls.Certificate{}, errNoKey
}

// parseStored leaves out the certificates that Go refuses, unless that is all of
// them: copies of Java's cacerts hold old roots with negative serial numbers.
func parseStored(stored []keystore.Certificate) (certificates []*x509.Certificate, err error) {
	for _, entry := range stored {
		var certificate *x509.Certificate
		if certificate, err = x509.ParseCertificate(entry.Content); err == nil {
			certificates = append(certificates, certificate)
		}
	}
	if len(certificates) > 0 {
		return certificates, nil
	}
	return nil, err
}
