package content

import (
	"context"
	"encoding/hex"
	"errors"
	"hash"
	"strconv"
	"strings"

	"golang.org/x/crypto/blake2b"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
)

var hashAlgorithms = append(
	component.OneOf("MD5", "SHA-224", "SHA-256", "SHA-384", "SHA-512", "SHA-512/224", "SHA-512/256",
		"SHA3-224", "SHA3-256", "SHA3-384", "SHA3-512", "BLAKE2-160", "BLAKE2-256", "BLAKE2-384", "BLAKE2-512"),
	component.Choice{Value: "SHA-1", Aliases: []string{"SHA", "SHA1"}},
	component.Choice{Value: "MD2", Unsupported: "it is broken; use SHA-256"},
)

var hashRelationships = []component.Relationship{
	{Name: "success", Description: "FlowFiles with their hash."},
	{Name: "failure", Description: "FlowFiles that were not hashed."},
}

// CryptographicHashContent puts a hash of the content in an attribute.
var CryptographicHashContent = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.CryptographicHashContent",
	Summary: "Puts a hash of the content in an attribute that is named after the algorithm.",
	Properties: []component.Property{
		{
			Name: "Fail When Content Empty", Aliases: []string{"fail_when_empty", "Fail if the content is empty"},
			Required: true, Default: "false", Validate: component.Boolean, Description: "Whether empty content goes to failure.",
		},
		{
			Name: "Hash Algorithm", Aliases: []string{"hash_algorithm"}, Required: true, Default: "SHA-256", Choices: hashAlgorithms,
			Description: "The hash function.",
		},
	},
	Relationships: hashRelationships,
	Attributes:    map[string]string{"content_<algorithm>": "The hash, in lower-case hexadecimal."},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		algorithm := c.Text("Hash Algorithm")
		return hasher{algorithm, "content_" + algorithm, c.Bool("Fail When Content Empty")}, nil
	},
}

// HashContent is NiFi 1.x's processor for the same job.
var HashContent = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.HashContent",
	Summary: "Puts a hash of the content in an attribute of your choice.",
	Properties: []component.Property{
		{Name: "Hash Attribute Name", Required: true, Default: "hash.value", Validate: component.NonEmpty, Description: "The attribute."},
		{Name: "Hash Algorithm", Required: true, Default: "MD5", Choices: hashAlgorithms, Description: "The hash function."},
	},
	Relationships: hashRelationships,
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return hasher{algorithm: c.Text("Hash Algorithm"), attribute: c.Text("Hash Attribute Name")}, nil
	},
}

type hasher struct {
	algorithm, attribute string
	refuseEmpty          bool
}

func (p hasher) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	if p.refuseEmpty && f.Content.Size() == 0 {
		return errors.New("the content is empty")
	}
	h, err := p.newHash()
	if err != nil {
		return err
	}
	_, err = f.Content.WriteTo(h)
	f.Set(p.attribute, hex.EncodeToString(h.Sum(nil)))
	s.Transfer(f, "success")
	return err
}

func (p hasher) newHash() (hash.Hash, error) {
	if bits, err := strconv.Atoi(strings.TrimPrefix(p.algorithm, "BLAKE2-")); err == nil {
		return blake2b.New(bits/8, nil)
	}
	digest, err := java.Digest(p.algorithm)
	if err != nil {
		return nil, err
	}
	return digest.New(), nil
}
