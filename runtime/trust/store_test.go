package trust

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/trust/trusttest"
)

func source(name string, pairs ...string) Source {
	s := Source{Name: name, Entries: map[string][]byte{}}
	for i := 0; i < len(pairs); i += 2 {
		s.Entries[pairs[i]] = []byte(pairs[i+1])
	}
	return s
}

func build(last *Store, in Inputs) *Store {
	in.Last = func() map[string][]byte { return last.Files }
	return Build(in)
}

// expect checks what both truststores hold, and the faults.
func expect(t *testing.T, s *Store, want, wantFault string) {
	t.Helper()
	for _, file := range []string{PEMFile, PKCS12File} {
		if got, _ := Certificates(s.Files[file], ""); names(got) != want {
			t.Errorf("%s holds %q, want %q", file, names(got), want)
		}
	}
	if err := errors.Join(s.Faults...); (err == nil) != (wantFault == "") || err != nil && !strings.Contains(err.Error(), wantFault) {
		t.Errorf("the faults are %v, want %q", err, wantFault)
	}
}

func TestSecretsAsUsersMakeThem(t *testing.T) {
	ca, leaf, key := fixture(t, "ca.pem"), fixture(t, "leaf.pem"), fixture(t, "key.pem")
	for name, c := range map[string]struct {
		entries     []string
		want, fault string
	}{
		"from cert-manager":   {entries: []string{"ca.crt", ca, "tls.crt", leaf, "tls.key", key}, want: "authority leaf"},
		"with an empty CA":    {entries: []string{"ca.crt", "", "tls.crt", leaf, "key.pem", key}, want: "leaf"},
		"key and chain":       {entries: []string{"all.pem", key + leaf + ca}, want: "authority leaf"},
		"DER under any name":  {entries: []string{"root", fixture(t, "ca.der"), "README", "ask the platform team"}, want: "authority"},
		"beside a CRL":        {entries: []string{"ca.crt", ca, "ca.crl", "-----BEGIN X509 CRL-----\nAA==\n-----END X509 CRL-----\n"}, want: "authority"},
		"JKS":                 {entries: []string{"trust.jks", fixture(t, "trust.jks"), "password", "another's"}, want: "authority"},
		"PKCS12 and password": {entries: []string{"a.p12", fixture(t, "key-and-trust.p12"), "STORE_PASSWORD", "secret\n"}, want: "authority leaf"},
		"PKCS12 alone":        {entries: []string{"a.p12", fixture(t, "trust-aes.p12")}, fault: `under the key "password"`},
		"text":                {entries: []string{"ca.crt", "oops", "tls.crt", leaf}, fault: `the key "ca.crt" of ours cannot be used`},
		"only a key":          {entries: []string{"tls.key", key}, fault: "ours holds no certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			s := build(&Store{}, Inputs{Trusted: []Source{source("ours", c.entries...)}})
			expect(t, s, c.want, c.fault)
			for file, data := range s.Files {
				if bytes.Contains(data, []byte("PRIVATE")) {
					t.Errorf("%s holds a private key", file)
				}
			}
		})
	}
}

func TestFaultKeepsOnlyItsOwnSourceAsItWas(t *testing.T) {
	authority := func(name string) string { return trusttest.NewAuthority(t, name).CertificatePEM() }
	one := authority("one")
	a, b := source("A", "ca.crt", one+one), source("B", "ca.crt", authority("two")+one)
	first := build(&Store{}, Inputs{Trusted: []Source{a, b}})
	expect(t, first, "one two", "")

	broken := source("A", "ca.crt", one[:100])
	second := build(first, Inputs{Trusted: []Source{broken, b}})
	if expect(t, second, "one two", "of A cannot be used"); !reflect.DeepEqual(first.Files, second.Files) {
		t.Error("the store changed")
	}
	third := build(second, Inputs{Trusted: []Source{{Name: "A"}, source("B", "ca.crt", authority("three"))}})
	expect(t, third, "one three", "A was not found")
	expect(t, build(third, Inputs{Trusted: []Source{source("B", "ca.crt", authority("four"))}}), "four", "")
	expect(t, build(third, Inputs{}), "one three", "no certificate to trust")
}

func TestStoreFitsASecret(t *testing.T) {
	small := build(&Store{}, Inputs{Trusted: []Source{source("A", "ca.crt", fixture(t, "ca.pem"))}, SystemRoots: true})
	if small.SystemRoots == 0 || len(small.Certificates) != 1 || small.Faults != nil {
		t.Fatalf("got %d roots, %d others and %v", small.SystemRoots, len(small.Certificates), small.Faults)
	}
	var many strings.Builder
	for i := range 1200 {
		many.WriteString(trusttest.NewAuthority(t, fmt.Sprint(i)).CertificatePEM())
	}
	large := build(small, Inputs{Trusted: []Source{source("A", "ca.crt", many.String())}, SystemRoots: true})
	if !strings.Contains(fmt.Sprint(large.Faults), "a Secret holds 1048576") || !reflect.DeepEqual(large.Files, small.Files) {
		t.Errorf("got %v, want the limit and the last store", large.Faults)
	}
}

func TestClientCertificate(t *testing.T) {
	trusted := []Source{source("A", "ca.crt", fixture(t, "ca.pem"))}
	client := source("C", "tls.crt", fixture(t, "leaf.pem"), "tls.key", fixture(t, "key-aes.pem"), "password", "secret")
	with := build(&Store{}, Inputs{Trusted: trusted, Clients: []Source{client}})
	expect(t, with, "authority", "")
	if identity, err := Identity(with.Files[KeystoreFile], "", ""); err != nil || identity.Leaf.Subject.CommonName != "leaf" {
		t.Fatalf("the keystore does not hold the client: %v", err)
	}
	for fault, clients := range map[string][]Source{
		"are both":       {client, client},
		"does not match": {source("C", "tls.crt", fixture(t, "ca.pem"), "tls.key", fixture(t, "key.pem"))},
		"needs the keys": {source("C")},
	} {
		kept := build(with, Inputs{Trusted: trusted, Clients: clients})
		if expect(t, kept, "authority", fault); !reflect.DeepEqual(kept.Files, with.Files) {
			t.Errorf("%s: the store changed", fault)
		}
	}
	if got := string(build(with, Inputs{Trusted: trusted}).Files[KeystoreFile]); got != NoIdentity {
		t.Errorf("the keystore is still %q", got)
	}
}
