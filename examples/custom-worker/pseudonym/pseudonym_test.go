package pseudonym_test

import (
	"testing"

	"example.com/custom-worker/pseudonym"

	"millrace.dev/millrace/runtime/componenttest"
)

func TestPseudonymize(t *testing.T) {
	h := componenttest.New(t, pseudonym.Pseudonymize,
		map[string]string{"Attribute": "email", "Pseudonym Service": "keys"},
		componenttest.Service("keys", pseudonym.HMACPseudonyms, map[string]string{"Key": "Jefe"}))

	out := h.Run(
		componenttest.File{Attributes: map[string]string{"email": "what do ya want for nothing?"}},
		componenttest.File{Content: "anonymous"},
	)

	// The second test case of RFC 4231.
	if got := out["success"]; len(got) != 1 || got[0].Attributes["email"] != "5bdcc146bf60754e6a042426089575c7" {
		t.Errorf("success got %v", got)
	}
	if got := out.Contents("failure"); len(got) != 1 || got[0] != "anonymous" {
		t.Errorf("failure got %q", got)
	}
}

func TestTheKeyIsRequired(t *testing.T) {
	if !componenttest.Problems(pseudonym.HMACPseudonyms, nil).HasErrors() {
		t.Error("a service with no key is valid")
	}
}
