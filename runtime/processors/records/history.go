package records

import (
	"context"
	"crypto"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/cache"
)

// keysPerCall bounds one call to the cache.
const keysPerCall = 1000

// A history is the records of earlier FlowFiles, as keys in a map cache. Each
// key's value names the record that put it there, so a replay is no repeat.
type history struct {
	host     *component.Host
	cache    cache.Map
	remember bool
	// hash is zero for none, and identifier may be nil.
	hash       crypto.Hash
	identifier *expression.Template
}

func newHistory(c *component.Config) *history {
	if c.Text("Deduplication Strategy") != "multiple" {
		return nil
	}
	h := &history{
		host: c.Host, cache: component.Service[cache.Map](c, "Distributed Map Cache Client"),
		remember: c.Bool("Cache Entry Identifier"), identifier: c.Expression("Cache Identifier"),
	}
	if c.Text("Record Hashing Algorithm") != "none" {
		h.hash = component.Parsed(c, "Record Hashing Algorithm", java.Digest)
	}
	return h
}

// repeats says of each of f's records whether the cache has it. All are read
// first, so that a FlowFile that turns out malformed leaves no key behind.
func (h *history) repeats(ctx context.Context, io record.IO, f *component.FlowFile, paths []namedPath) ([]bool, error) {
	keys, err := h.keys(ctx, io, f, paths)
	if err != nil {
		return nil, err
	}
	if h.remember {
		// The FlowFile has to be on disk, so that a replay has its uuid.
		if err := h.host.Inlet.Accept(ctx, func(component.Session) error { return nil }); err != nil {
			return nil, component.Retry(err)
		}
	}
	repeats, owner := make([]bool, 0, len(keys)), h.host.FragmentID(f)+"/"
	for chunk := range slices.Chunk(keys, keysPerCall) {
		name := func(i int) string { return owner + strconv.Itoa(len(repeats)+i) }
		first, values := map[string]int{}, map[string]string{}
		for i, key := range slices.Backward(chunk) {
			first[key] = i
		}
		tooLarge, err := cache.Update(ctx, h.cache, chunk, func(key, value string) string {
			if value == "" && h.remember {
				value = name(first[key])
			}
			values[key] = value
			return value
		})
		if err != nil {
			return nil, err
		} else if len(tooLarge) > 0 {
			return nil, cache.ErrTooLarge
		}
		found := make([]bool, len(chunk))
		for i, key := range chunk {
			found[i] = values[key] != "" && values[key] != name(i)
		}
		repeats = append(repeats, found...)
	}
	return repeats, nil
}

func (h *history) keys(ctx context.Context, io record.IO, f *component.FlowFile, paths []namedPath) (keys []string, err error) {
	reader, err := io.Open(ctx, f)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	// Escaping keeps two records from joining to the same text.
	escape := strings.NewReplacer(`\`, `\\`, "~", `\~`)
	err = eachRecord(reader, func(_ int, r *record.Record) error {
		key, err := joined(r, paths, escape)
		if err != nil {
			return err
		}
		if h.hash != 0 {
			digest := h.hash.New()
			digest.Write([]byte(key))
			key = hex.EncodeToString(digest.Sum(nil))
		}
		if h.identifier != nil {
			seen := *f
			seen.Set("record.hash.value", key)
			key, err = h.identifier.Eval(&seen)
		}
		keys = append(keys, key)
		return err
	})
	return keys, err
}

// joined returns the text by which NiFi knows a record, so that a cache that it filled still serves.
func joined(r *record.Record, paths []namedPath, escape *strings.Replacer) (string, error) {
	var parts []string
	add := func(v record.Value) {
		switch {
		case v.IsNull():
			parts = append(parts, `\N`)
		case v.Kind().IsContainer():
			parts = append(parts, escape.Replace(string(appendKey(nil, v))))
		default:
			parts = append(parts, escape.Replace(v.Text()))
		}
	}
	if len(paths) == 0 {
		for i := range r.Values() {
			add(r.At(i))
		}
	}
	for _, path := range paths {
		fields, err := path.Select(r, nil)
		if err != nil {
			return "", fmt.Errorf("property %q: %w", path.name, err)
		}
		parts = append(parts, path.name)
		for _, field := range fields {
			if !field.Value.IsNull() {
				add(field.Value)
			}
		}
	}
	return strings.Join(parts, "~"), nil
}
