// Package trust reads certificates and private keys from PEM, DER, JKS and
// PKCS12 files, and builds a [Store] out of many.
//
// A file's format is told by its content, as Java does, because names and
// declared types are often wrong. Errors read on from the file's name, and
// never quote a password or a key.
package trust

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
)

// MaxSize is the largest file that is read. Java's own truststore has 0.2 MB.
const MaxSize = 16 << 20

// ErrPassword means that a file does not open with the password given.
var ErrPassword = errors.New("the password is wrong or missing, or the file is damaged")

type format int

const (
	formatPEM format = iota
	formatDER
	formatJKS
	formatPKCS12
)

func detect(data []byte) (format, error) {
	var first asn1.RawValue
	var outer asn1.RawValue
	switch {
	case len(data) > MaxSize:
		return 0, fmt.Errorf("it is larger than %d MB", MaxSize>>20)
	case bytes.HasPrefix(data, []byte{0xfe, 0xed, 0xfe, 0xed}):
		return formatJKS, nil
	case bytes.HasPrefix(data, []byte{0xce, 0xce, 0xce, 0xce}):
		return 0, errors.New("it is a JCEKS store; convert it to PKCS12 with keytool -importkeystore")
	case bytes.Contains(data, []byte("-----BEGIN ")):
		return formatPEM, nil
	}
	// A PKCS12 file opens with its version, and a certificate with a sequence.
	if _, err := asn1.Unmarshal(data, &outer); err == nil && outer.Tag == asn1.TagSequence {
		if _, err := asn1.Unmarshal(outer.Bytes, &first); err == nil && first.Tag == asn1.TagInteger {
			return formatPKCS12, nil
		}
		return formatDER, nil
	}
	return 0, errFormat
}

// Certificates returns the certificates of a truststore or a bundle, of which
// there is at least one. A JKS file needs no password: an empty one skips its
// checksum, as in Java.
func Certificates(data []byte, password string) ([]*x509.Certificate, error) {
	format, err := detect(data)
	if err != nil {
		return nil, err
	}
	var certificates []*x509.Certificate
	switch format {
	case formatPEM:
		certificates, err = pemCertificates(data)
	case formatDER:
		certificates, err = x509.ParseCertificates(data)
	case formatJKS:
		certificates, err = jksCertificates(data, password)
	case formatPKCS12:
		certificates, err = pkcs12Certificates(data, password)
	}
	switch {
	case err != nil || len(certificates) > 0:
		return certificates, err
	case bytes.Contains(data, []byte("PRIVATE KEY-----")):
		return nil, errOnlyKey
	}
	return nil, errNoCertificate
}

// Identity returns the private key and certificate chain of a keystore, or of a
// PEM file that holds both. An empty keyPassword stands for the store's. Of
// several keys in a JKS file, it takes the first by alias.
func Identity(data []byte, password, keyPassword string) (tls.Certificate, error) {
	format, err := detect(data)
	if err != nil {
		return tls.Certificate{}, err
	}
	if keyPassword == "" {
		keyPassword = password
	}
	switch format {
	case formatPEM:
		key, err := decryptKey(data, keyPassword)
		if err != nil {
			return tls.Certificate{}, err
		}
		return PEMIdentity(data, key)
	case formatJKS:
		return jksIdentity(data, password, keyPassword)
	case formatPKCS12:
		return pkcs12Identity(data, password)
	}
	return tls.Certificate{}, errNoKey
}

var (
	errFormat        = errors.New("it is not a whole PEM, DER, JKS or PKCS12 file")
	errNoCertificate = errors.New("it holds no certificate")
	errNoKey         = errors.New("it holds no private key")
	errOnlyKey       = errors.New("it holds a private key and no certificate")
)

// PEMIdentity returns the identity made of a PEM chain, leaf first, and its key.
func PEMIdentity(chain, key []byte) (tls.Certificate, error) {
	if bytes.Contains(key, []byte("ENCRYPTED PRIVATE KEY")) || bytes.Contains(key, []byte("4,ENCRYPTED")) {
		return tls.Certificate{}, errors.New("the private key is encrypted; decrypt it with openssl pkey, or use a StandardSSLContextService with Key Password")
	}
	return tls.X509KeyPair(tidyPEM(chain), tidyPEM(key))
}

// tidyPEM undoes what editors, YAML and cat do to a file: byte-order marks,
// indentation, and blocks joined with no line break.
func tidyPEM(data []byte) []byte {
	var tidy []byte
	data = bytes.ReplaceAll(data, []byte("-----BEGIN "), []byte("\n-----BEGIN "))
	for line := range bytes.FieldsFuncSeq(data, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = bytes.Trim(line, " \t\ufeff"); len(line) > 0 {
			tidy = append(append(tidy, line...), '\n')
		}
	}
	return tidy
}

func pemCertificates(data []byte) ([]*x509.Certificate, error) {
	var certificates []*x509.Certificate
	for block, rest := pem.Decode(tidyPEM(data)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("certificate %d: %w", len(certificates)+1, err)
		}
		certificates = append(certificates, certificate)
	}
	// The decoder passes over a broken block without a word.
	if begun := bytes.Count(data, []byte("-----BEGIN CERTIFICATE-----")); begun != len(certificates) {
		return nil, fmt.Errorf("%d of its %d certificates are cut short or damaged", begun-len(certificates), begun)
	}
	return certificates, nil
}
