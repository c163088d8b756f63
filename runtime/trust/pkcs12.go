package trust

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"

	"software.sslmate.com/src/go-pkcs12"
)

func pkcs12Certificates(data []byte, password string) ([]*x509.Certificate, error) {
	certificates, err := pkcs12.DecodeTrustStore(data, password)
	if err == nil || errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return certificates, pkcs12Error(err)
	}
	// One file often serves as both keystore and truststore.
	if _, first, others, err := pkcs12.DecodeChain(data, password); err == nil {
		return append(others, first), nil
	}
	if strings.Contains(err.Error(), "not marked as trusted") {
		if certificates, err := unmarkedCertificates(data, password); err == nil {
			return certificates, nil
		}
	}
	return nil, fmt.Errorf("%w; make it with keytool -importcert, or give the certificates as PEM", err)
}

func pkcs12Identity(data []byte, password string) (tls.Certificate, error) {
	key, first, others, err := pkcs12.DecodeChain(data, password)
	if err != nil {
		return tls.Certificate{}, pkcs12Error(err)
	}
	return assemble(key, append([]*x509.Certificate{first}, others...))
}

func pkcs12Error(err error) error {
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return ErrPassword
	}
	return err
}

// assemble picks a key's chain out of certificates, which may come in any order
// and among unrelated ones.
func assemble(key crypto.PrivateKey, certificates []*x509.Certificate) (tls.Certificate, error) {
	identity := tls.Certificate{PrivateKey: key}
	signer, ok := key.(crypto.Signer)
	if !ok {
		return identity, errors.New("its private key is not one that can sign")
	}
	i := slices.IndexFunc(certificates, func(c *x509.Certificate) bool {
		public, ok := c.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
		return ok && public.Equal(signer.Public())
	})
	if i < 0 {
		return identity, errors.New("none of its certificates belongs to its private key")
	}
	identity.Leaf = certificates[i]
	for i >= 0 {
		last := certificates[i]
		identity.Certificate = append(identity.Certificate, last.Raw)
		certificates = slices.DeleteFunc(certificates, last.Equal)
		i = slices.IndexFunc(certificates, func(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, last.RawIssuer) })
	}
	return identity, nil
}
