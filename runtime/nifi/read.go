package nifi

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on a file.
const (
	// MaxSize bounds its size in bytes, both as given and once decompressed.
	MaxSize = 64 << 20
	// MaxDepth bounds how deeply its process groups nest.
	MaxDepth = 100
)

var errNotAFlow = errors.New(`the file is not a NiFi flow; in NiFi, right-click a process group and choose "Download flow definition"`)

// Read parses a file, plain or gzipped. An error means that it is not readable
// as a flow, and gives the line and column where there is one.
func Read(file []byte) (*Flow, error) {
	text, err := unpack(file)
	if err != nil {
		return nil, err
	}
	var flow *Flow
	switch start := bytes.TrimSpace(text); {
	case len(start) == 0:
		err = errors.New("the file is empty")
	case start[0] == '{':
		flow, err = readJSON(text)
	case start[0] == '<':
		flow, err = readTemplate(text)
	default:
		err = errNotAFlow
	}
	if err != nil {
		return nil, err
	}
	if err := flow.Root.tidy(0); err != nil {
		return nil, err
	}
	flow.Encrypted = bytes.Contains(text, []byte("enc{"))
	return flow, nil
}

// unpack returns a file's text, decompressed and with no byte-order mark.
func unpack(file []byte) ([]byte, error) {
	if len(file) > MaxSize {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB; export its process groups one by one", MaxSize>>20)
	}
	if bytes.HasPrefix(file, []byte{0x1f, 0x8b}) {
		packed, err := gzip.NewReader(bytes.NewReader(file))
		if err == nil {
			file, err = io.ReadAll(io.LimitReader(packed, MaxSize+1))
		}
		if err != nil {
			return nil, fmt.Errorf("the gzip file is damaged: %w", err)
		}
		if len(file) > MaxSize {
			return nil, fmt.Errorf("the file decompresses to more than the limit of %d MiB; export its process groups one by one", MaxSize>>20)
		}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), file)
	return text, err
}

// tidy checks the nesting, and takes out the values that only NiFi can decrypt.
func (g *Group) tidy(depth int) error {
	if depth > MaxDepth {
		return fmt.Errorf("process groups nest deeper than the limit of %d, at %q", MaxDepth, g.Name)
	}
	for i := range g.Processors {
		g.Processors[i].strip()
	}
	for i := range g.Services {
		g.Services[i].strip()
	}
	for i := range g.Groups {
		if err := g.Groups[i].tidy(depth + 1); err != nil {
			return err
		}
	}
	return nil
}

func (c *Component) strip() {
	// A dynamic property exists only while it has a value.
	for key, d := range c.Descriptors {
		if _, set := c.Properties[key]; !set && d.Sensitive && d.Dynamic != nil && *d.Dynamic {
			c.Stripped = append(c.Stripped, key)
		}
	}
	for key, value := range c.Properties {
		if encrypted(value) {
			delete(c.Properties, key)
			c.Stripped = append(c.Stripped, key)
		}
	}
	slices.Sort(c.Stripped)
}

func encrypted(value string) bool {
	return strings.HasPrefix(value, "enc{") && strings.HasSuffix(value, "}")
}
