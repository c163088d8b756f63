package trust

import (
	"bytes"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"

	"golang.org/x/text/encoding/unicode"
	"software.sslmate.com/src/go-pkcs12"
)

// pfx is the outer layer of a PKCS12 file, as in RFC 7292, section 4.
type pfx struct {
	Version int
	Safes   dataContent
	MAC     struct {
		Digest struct {
			Algorithm pkix.AlgorithmIdentifier
			Sum       []byte
		}
		Salt       []byte
		Iterations int `asn1:"optional,default:1"`
	} `asn1:"optional"`
}

type dataContent struct {
	Type asn1.ObjectIdentifier
	Data []byte `asn1:"tag:0,explicit"`
}

// unmarkedCertificates reads a file from `openssl pkcs12 -export -nokeys`, whose
// password and checksum the caller has verified. The library decrypts only
// certificates that carry Java's mark of trust or that come with a key, so it
// is given a copy with a key added.
func unmarkedCertificates(data []byte, password string) ([]*x509.Certificate, error) {
	var file pfx
	var safes []asn1.RawValue
	_, fileErr := asn1.Unmarshal(data, &file)
	_, safesErr := asn1.Unmarshal(file.Safes.Data, &safes)
	key, keyErr := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	wide, wideErr := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(password + "\x00"))
	if err := errors.Join(fileErr, safesErr, keyErr, wideErr); err != nil {
		return nil, err
	}

	// Values that have just been parsed or built here always encode.
	encode := func(value any) []byte {
		der, _ := asn1.Marshal(value)
		return der
	}
	keyBag := struct {
		Type asn1.ObjectIdentifier
		Key  asn1.RawValue
	}{
		asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 12, 10, 1, 1},
		asn1.RawValue{Class: asn1.ClassContextSpecific, IsCompound: true, Bytes: key},
	}
	file.Safes.Data = encode(append(safes, asn1.RawValue{FullBytes: encode(dataContent{file.Safes.Type, encode([]any{keyBag})})}))

	// The key derivation of appendix B.2 comes to one hash, given one round and no salt.
	const block, macPurpose = sha256.BlockSize, 3
	filled := bytes.Repeat(wide, block)[:(len(wide)+block-1)/block*block]
	macKey := sha256.Sum256(append(bytes.Repeat([]byte{macPurpose}, block), filled...))
	mac := hmac.New(sha256.New, macKey[:])
	mac.Write(file.Safes.Data)
	file.MAC.Digest.Algorithm = pkix.AlgorithmIdentifier{Algorithm: asn1.ObjectIdentifier{2, 16, 840, 1, 101, 3, 4, 2, 1}}
	file.MAC.Digest.Sum, file.MAC.Salt, file.MAC.Iterations = mac.Sum(nil), nil, 1

	_, first, others, err := pkcs12.DecodeChain(encode(file), password)
	if err != nil {
		return nil, err
	}
	return append([]*x509.Certificate{first}, others...), nil
}
