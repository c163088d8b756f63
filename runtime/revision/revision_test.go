package revision

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

func planWith(secret string) *flow.Plan {
	settings := func(place string) component.Settings {
		return component.Settings{
			Properties: component.Properties{
				"URL":      {Text: "https://example.test/" + place},
				"Password": {Text: secret + place, Sensitive: true},
				"Empty":    {Sensitive: true},
				"Binary":   {Text: "\xff\x00\xfe", Sensitive: true},
			},
			Parameters: component.Properties{"Token": {Text: place + secret, Sensitive: true}},
		}
	}
	return &flow.Plan{
		Name:     "orders",
		Services: []flow.Service{{Component: flow.Component{ID: "s", Settings: settings("service")}}},
		Nodes:    []flow.Node{{Component: flow.Component{ID: "n", Settings: settings("node")}, Position: &flow.Position{X: 1}}},
	}
}

func encode(t *testing.T, plan *flow.Plan, files map[string][]byte) *Revision {
	t.Helper()
	r, err := Encode(plan, files)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func mount(t *testing.T, data map[string][]byte) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range data {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestLoadReversesEncode(t *testing.T) {
	plan := planWith("canary")
	r := encode(t, plan, map[string][]byte{"trust.jks": {1, 2}})
	got, err := Load(mount(t, r.Config), mount(t, r.Secret))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(planWith("canary"), got); diff != "" {
		t.Errorf("loaded plan (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(planWith("canary"), plan); diff != "" {
		t.Errorf("Encode changed its argument:\n%s", diff)
	}
	if !bytes.Equal(r.Secret["trust.jks"], []byte{1, 2}) {
		t.Errorf("the file is %v", r.Secret["trust.jks"])
	}
}

func TestConfigSaysNothingOfSecrets(t *testing.T) {
	a, b := encode(t, planWith("canary"), nil), encode(t, planWith("another one"), map[string][]byte{"key": {1}})
	if diff := cmp.Diff(a.Config, b.Config); diff != "" {
		t.Errorf("the ConfigMap depends on secrets:\n%s", diff)
	}
	r, err := gzip.NewReader(bytes.NewReader(a.Config[planKey]))
	if err != nil {
		t.Fatal(err)
	}
	if text, _ := io.ReadAll(r); bytes.Contains(text, []byte("canary")) || !bytes.Contains(text, []byte("example.test")) {
		t.Errorf("the ConfigMap holds %s", text)
	}
}

func TestDigestFollowsContentAndKey(t *testing.T) {
	digest := func(secret, file, key string) string {
		return encode(t, planWith(secret), map[string][]byte{"f": []byte(file)}).Digest([]byte(key))
	}
	base := digest("a", "a", "a")
	if again := digest("a", "a", "a"); again != base {
		t.Errorf("equal inputs gave %s and %s", base, again)
	}
	for _, other := range []string{digest("b", "a", "a"), digest("a", "b", "a"), digest("a", "a", "b")} {
		if other == base {
			t.Error("a change left the digest as it was")
		}
	}
}

func TestEncodeRefuses(t *testing.T) {
	noise := make([]byte, MaxBytes+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for want, encode := range map[string]func() (*Revision, error){
		"split it into several flows": func() (*Revision, error) {
			return Encode(&flow.Plan{Name: base64.StdEncoding.EncodeToString(noise)}, nil)
		},
		"mount large files": func() (*Revision, error) { return Encode(&flow.Plan{}, map[string][]byte{"f": noise}) },
		"is reserved":       func() (*Revision, error) { return Encode(&flow.Plan{}, map[string][]byte{valuesKey: nil}) },
	} {
		if _, err := encode(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLoadRefuses(t *testing.T) {
	secret := mount(t, encode(t, planWith("a"), nil).Secret)
	for want, plan := range map[string][]byte{
		"has format 2":          compress([]byte(`{"format":2,"plan":[]}`)),
		`unknown field "later"`: compress([]byte(`{"format":1,"plan":{"later":1}}`)),
		"different revisions":   compress([]byte(`{"format":1,"plan":{}}`)),
		"invalid header":        []byte("this is not compressed"),
	} {
		_, err := Load(mount(t, map[string][]byte{planKey: plan}), secret)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
