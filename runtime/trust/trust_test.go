package trust

import (
	"crypto/x509"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func names(certificates []*x509.Certificate) string {
	var names []string
	for _, c := range certificates {
		names = append(names, c.Subject.CommonName)
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

func TestCertificates(t *testing.T) {
	ca, leaf, jks := fixture(t, "ca.pem"), fixture(t, "leaf.pem"), fixture(t, "trust.jks")
	for name, c := range map[string]struct{ data, password, want, wantErr string }{
		"PEM":                      {data: ca + leaf, want: "authority leaf"},
		"PEM from Windows":         {data: "\ufeff" + strings.ReplaceAll(ca, "\n", "\r\n"), want: "authority"},
		"PEM indented":             {data: "# ours\n  " + strings.ReplaceAll(ca, "\n", "\n  "), want: "authority"},
		"PEM joined":               {data: strings.TrimSpace(ca) + leaf, want: "authority leaf"},
		"PEM cut short":            {data: ca + leaf[:200], wantErr: "1 of its 2"},
		"PEM of only a key":        {data: fixture(t, "key.pem"), wantErr: "no certificate"},
		"DER":                      {data: fixture(t, "ca.der"), want: "authority"},
		"JKS":                      {data: jks, password: "secret", want: "authority"},
		"JKS, no password":         {data: jks, want: "authority"},
		"JKS, wrong password":      {data: jks, password: "wrong", wantErr: "password is wrong"},
		"JKS cut short":            {data: jks[:len(jks)-30], wantErr: "cut short"},
		"JKS keystore":             {data: fixture(t, "key.jks"), want: "leaf"},
		"PKCS12 with AES":          {data: fixture(t, "trust-aes.p12"), password: "secret", want: "authority"},
		"PKCS12 with RC2-40":       {data: fixture(t, "trust-rc2.p12"), password: "secret", want: "authority"},
		"PKCS12 keystore":          {data: fixture(t, "key-and-trust.p12"), password: "secret", want: "authority leaf"},
		"PKCS12, no password":      {data: fixture(t, "trust-aes.p12"), wantErr: "password is wrong or missing"},
		"PKCS12 from openssl":      {data: fixture(t, "unmarked.p12"), password: "secret", want: "authority"},
		"the same, with RC2-40":    {data: fixture(t, "unmarked-rc2.p12"), want: "authority leaf"},
		"the same, wrong password": {data: fixture(t, "unmarked.p12"), password: "wrong", wantErr: "password is wrong"},
		"empty":                    {wantErr: "not a whole"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := Certificates([]byte(c.data), c.password)
			if names(got) != c.want || (err == nil) != (c.wantErr == "") || err != nil && !strings.Contains(err.Error(), c.wantErr) {
				t.Errorf("got %q, %v; want %q, %q", names(got), err, c.want, c.wantErr)
			}
		})
	}
}

func TestIdentity(t *testing.T) {
	chain := fixture(t, "leaf.pem") + fixture(t, "ca.pem")
	for name, c := range map[string]struct{ data, password, keyPassword, wantErr string }{
		"PEM":                     {data: fixture(t, "key.pem") + fixture(t, "leaf.pem") + fixture(t, "ca.pem")},
		"PEM with AES":            {data: fixture(t, "key-aes.pem") + chain, keyPassword: "secret"},
		"PEM with 3DES":           {data: chain + fixture(t, "key-des.pem"), password: "secret"},
		"PEM, traditional":        {data: chain + fixture(t, "key-traditional.pem"), password: "secret"},
		"PEM, wrong password":     {data: chain + fixture(t, "key-aes.pem"), password: "wrong", wantErr: "encrypted, and the password is wrong"},
		"PEM, no password":        {data: chain + fixture(t, "key-traditional.pem"), wantErr: "encrypted, and the password is wrong or missing"},
		"PKCS12 with AES":         {data: fixture(t, "key-aes.p12"), password: "secret"},
		"PKCS12 with RC2-40":      {data: fixture(t, "key-rc2.p12"), password: "secret"},
		"PKCS12, empty password":  {data: fixture(t, "key-empty.p12")},
		"PKCS12 with authorities": {data: fixture(t, "key-and-trust.p12"), password: "secret"},
		"JKS":                     {data: fixture(t, "key.jks"), password: "secret", keyPassword: "another"},
		"JKS, wrong key password": {data: fixture(t, "key.jks"), password: "secret", wantErr: `key "leaf": the password is wrong`},
		"a truststore":            {data: fixture(t, "trust.jks"), wantErr: "no private key"},
		"another's key":           {data: fixture(t, "key.pem") + fixture(t, "ca.pem"), wantErr: "does not match"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := Identity([]byte(c.data), c.password, c.keyPassword)
			if c.wantErr != "" {
				if err == nil || !strings.Contains(err.Error(), c.wantErr) {
					t.Errorf("got %v, want %q", err, c.wantErr)
				}
			} else if err != nil || got.Leaf.Subject.CommonName != "leaf" || len(got.Certificate) != 2 {
				t.Errorf("got a chain of %d, %v; want the leaf and its authority", len(got.Certificate), err)
			}
		})
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"ca.pem", "ca.der", "trust.jks", "key.jks", "key-traditional.pem"} {
		f.Add([]byte(fixture(f, name)))
	}
	// One key entry that claims four billion certificates.
	f.Add([]byte("\xfe\xed\xfe\xed\x00\x00\x00\x02\x00\x00\x00\x01\x00\x00\x00\x01\x00\x0012345678\x00\x00\x00\x00\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if certificates, err := Certificates(data, ""); err == nil && len(certificates) == 0 {
			t.Error("no certificate and no error")
		}
		if identity, err := Identity(data, "", "another"); err == nil && identity.PrivateKey == nil {
			t.Error("no key and no error")
		}
	})
}
