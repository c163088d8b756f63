// Package revision is the stored form of a compiled flow, which the operator
// writes and the worker reads.
//
// A revision has two halves. One is the plan with every sensitive value taken
// out, and goes in a ConfigMap. The other is those values and the files that the
// flow asked for, and goes in a Secret. A pod mounts both as directories.
package revision

import (
	"bytes"
	"compress/gzip"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"millrace.dev/millrace/runtime/flow"
)

// Where a worker pod mounts things.
const (
	// ConfigDir holds [Revision.Config].
	ConfigDir = "/etc/millrace/revision"
	// SecretDir holds [Revision.Secret], so a file named n is SecretDir/n.
	SecretDir = "/etc/millrace/secrets"
	// TrustDir holds the store of the Default SSL Context Service, which is no
	// part of a revision: it changes while the worker runs.
	TrustDir = "/etc/millrace/trust"
	// InboundDir holds the tls.crt and tls.key of inbound.tls, and its ClientCAFile. They change likewise.
	InboundDir = "/etc/millrace/inbound"
	// ClientCAFile, in InboundDir, holds the authorities of its clients.
	ClientCAFile = "client-ca.crt"
	// DataDir is the worker's own volume.
	DataDir = "/var/lib/millrace"
)

// Format is the version of the stored form that this build writes.
const Format = 1

// MaxBytes limits each half, as stored. Kubernetes refuses a ConfigMap or a
// Secret of more than 1 MiB.
const MaxBytes = 1 << 20

// maxDecoded keeps a forged revision from filling the memory of whoever reads it.
const maxDecoded = 128 << 20

const (
	planKey   = "plan.json.gz"
	valuesKey = "sensitive-values.json.gz"
)

// A Revision is a plan and its files, ready to store.
type Revision struct {
	// Config is the ConfigMap's data. It holds nothing sensitive.
	Config map[string][]byte
	// Secret is the Secret's data.
	Secret map[string][]byte

	// content is what the halves say before compression, which may change with
	// the compressor's version.
	content map[string][]byte
}

type document struct {
	Format int             `json:"format"`
	Plan   json.RawMessage `json:"plan"`
}

// Encode splits a plan and its files, by name, into a revision. Equal inputs
// give equal bytes. It fails if either half would exceed [MaxBytes].
func Encode(plan *flow.Plan, files map[string][]byte) (*Revision, error) {
	public, values := withdraw(plan)
	planJSON, err := json.Marshal(public)
	if err != nil {
		return nil, fmt.Errorf("encode the plan: %w", err)
	}
	r := &Revision{content: map[string][]byte{}}
	if r.content[planKey], err = json.Marshal(document{Format, planJSON}); err != nil {
		return nil, fmt.Errorf("encode the plan: %w", err)
	}
	if r.content[valuesKey], err = json.Marshal(values); err != nil {
		return nil, fmt.Errorf("encode the sensitive values: %w", err)
	}
	r.Config = map[string][]byte{planKey: compress(r.content[planKey])}
	r.Secret = map[string][]byte{valuesKey: compress(r.content[valuesKey])}
	for name, data := range files {
		if _, taken := r.content[name]; taken {
			return nil, fmt.Errorf("the file name %q is reserved; store the file under another key", name)
		}
		r.Secret[name], r.content[name] = data, data
	}

	if n := size(r.Config); n > MaxBytes {
		return nil, fmt.Errorf("the compiled flow takes %d bytes compressed, and the limit is %d; "+
			"split it into several flows, or move long texts to files on a volume", n, MaxBytes)
	}
	if n := size(r.Secret); n > MaxBytes {
		return nil, fmt.Errorf("the flow's sensitive values and asFile files take %d bytes, and the limit is %d; "+
			"mount large files with spec.volumes", n, MaxBytes)
	}
	return r, nil
}

// Digest identifies the revision's content, secrets included. It is keyed so
// that it can be shown: without the key, it confirms no guess at a secret.
func (r *Revision) Digest(key []byte) string {
	mac := hmac.New(sha256.New, key)
	for _, name := range slices.Sorted(maps.Keys(r.content)) {
		fmt.Fprintf(mac, "%q %d\n", name, len(r.content[name]))
		mac.Write(r.content[name])
	}
	return hex.EncodeToString(mac.Sum(nil))
}

// Load reads the plan of a revision whose halves are mounted at two directories.
func Load(configDir, secretDir string) (*flow.Plan, error) {
	var doc document
	if err := read(filepath.Join(configDir, planKey), &doc); err != nil {
		return nil, err
	}
	if doc.Format != Format {
		return nil, fmt.Errorf("the revision in %s has format %d, and this worker reads format %d; "+
			"use a worker image of the operator's version", configDir, doc.Format, Format)
	}
	// A field that this build does not know is a setting that it would ignore.
	decoder := json.NewDecoder(bytes.NewReader(doc.Plan))
	decoder.DisallowUnknownFields()
	plan := new(flow.Plan)
	if err := decoder.Decode(plan); err != nil {
		return nil, fmt.Errorf("this worker cannot read the plan in %s: %w; "+
			"use a worker image of the operator's version", configDir, err)
	}
	var values [][]byte
	if err := read(filepath.Join(secretDir, valuesKey), &values); err != nil {
		return nil, err
	}
	plan, ok := restore(plan, values)
	if !ok {
		return nil, fmt.Errorf("%s and %s belong to different revisions", configDir, secretDir)
	}
	return plan, nil
}

// Outline returns the names and the shape of the plan in a revision's Config, with no settings.
func Outline(config map[string][]byte) (*flow.Plan, error) {
	var doc struct{ Plan flow.Plan }
	if err := decode(bytes.NewReader(config[planKey]), &doc); err != nil {
		return nil, fmt.Errorf("read the revision: %w", err)
	}
	return doc.Plan.Outline(), nil
}

func decode(compressed io.Reader, into any) error {
	r, err := gzip.NewReader(compressed)
	if err != nil {
		return err
	}
	return json.NewDecoder(io.LimitReader(r, maxDecoded)).Decode(into)
}

func size(data map[string][]byte) (n int) {
	for _, value := range data {
		n += len(value)
	}
	return n
}

func compress(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	// Writing to memory cannot fail.
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func read(path string, into any) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("read the revision: %w", err)
	}
	defer file.Close()
	if err := decode(file, into); err != nil {
		return fmt.Errorf("read the revision: %s: %w", path, err)
	}
	return nil
}
