package java

import (
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"slices"
	"strings"
)

// DistinguishedName writes a certificate's raw subject or issuer as Java's
// RFC 1779 form does, which is what the patterns in flows were written against.
func DistinguishedName(raw []byte) string {
	var sequence pkix.RDNSequence
	if _, err := asn1.Unmarshal(raw, &sequence); err != nil {
		return ""
	}
	var names []string
	for _, set := range slices.Backward(sequence) {
		var parts []string
		for _, part := range set {
			value := fmt.Sprint(part.Value)
			// Quoting keeps a value from passing for further parts of the name.
			if strings.ContainsAny(value, ",+=\n<>#;\\\"") || strings.Contains(value, "  ") || strings.TrimSpace(value) != value {
				value = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
			}
			parts = append(parts, nameKeyword(part.Type.String())+"="+value)
		}
		names = append(names, strings.Join(parts, " + "))
	}
	return strings.Join(names, ", ")
}

func nameKeyword(oid string) string {
	if name, ok := map[string]string{
		"2.5.4.3": "CN", "2.5.4.6": "C", "2.5.4.7": "L", "2.5.4.8": "ST", "2.5.4.9": "STREET", "2.5.4.10": "O", "2.5.4.11": "OU",
		"0.9.2342.19200300.100.1.1": "UID", "0.9.2342.19200300.100.1.25": "DC",
	}[oid]; ok {
		return name
	}
	return "OID." + oid
}
