package trust

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"

	"github.com/youmark/pkcs8"
)

// decryptKey returns the first encrypted key of a PEM file in the clear, or the
// file as it is if it has none.
func decryptKey(file []byte, password string) ([]byte, error) {
	for block, rest := pem.Decode(tidyPEM(file)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "ENCRYPTED PRIVATE KEY" && block.Headers["DEK-Info"] == "" {
			continue
		}
		key, err := decryptBlock(block, []byte(password))
		if err != nil {
			return nil, fmt.Errorf("its private key is encrypted, and %w", ErrPassword)
		}
		return keyPEM(key)
	}
	return file, nil
}

func decryptBlock(block *pem.Block, password []byte) (key any, err error) {
	if block.Headers["DEK-Info"] == "" {
		// The library panics on a ciphertext or an IV of the wrong length.
		defer func() {
			if recover() != nil {
				err = ErrPassword
			}
		}()
		return pkcs8.ParsePKCS8PrivateKey(block.Bytes, password)
	}
	der, err := x509.DecryptPEMBlock(block, password) //nolint:staticcheck // Weak, but it is what `openssl rsa -traditional` writes.
	if err != nil {
		return nil, err
	}
	if block.Type == "EC PRIVATE KEY" {
		return x509.ParseECPrivateKey(der)
	}
	return x509.ParsePKCS1PrivateKey(der)
}

func keyPEM(key any) ([]byte, error) {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), err
}
