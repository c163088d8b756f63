// Package pseudonym replaces personal data by stable stand-ins. It has a
// processor, and a service that the processor reaches through an interface.
package pseudonym

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"

	"millrace.dev/millrace/runtime/component"
)

// A Service gives the same pseudonym for the same value.
type Service interface {
	Pseudonym(value string) string
}

// HMACPseudonyms is a [Service] that derives pseudonyms from a secret key.
var HMACPseudonyms = &component.Definition{
	Type:    "com.example.HMACPseudonyms",
	Summary: "Derives pseudonyms from a secret key.",
	Properties: []component.Property{
		{Name: "Key", Required: true, Sensitive: true, Validate: component.NonEmpty, Description: "The secret key."},
	},
	Provides: component.Interfaces[Service](),
	NewService: func(c *component.Config) (any, error) {
		return keyed(c.Text("Key")), nil
	},
}

type keyed []byte

func (key keyed) Pseudonym(value string) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(value))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}
