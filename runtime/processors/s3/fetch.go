package s3

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/processors/listing"
	"millrace.dev/millrace/runtime/processors/objectstore"
)

// Fetch is FetchS3Object.
var Fetch = define("FetchS3Object", component.Definition{
	Summary: "Replaces a FlowFile's content with that of an object, and adds the object's user metadata as attributes.",
	Properties: objectProperties(versionProperty, payerProperty, encryptionProperty,
		component.Property{Name: "Range Start", Aliases: []string{"range-start"}, Expressions: component.FlowFileAttributes, Validate: component.DataSize,
			Description: "The offset of the first byte to fetch."},
		component.Property{Name: "Range Length", Aliases: []string{"range-length"}, Expressions: component.FlowFileAttributes, Validate: component.DataSize,
			Description: "The most bytes to fetch."},
	),
	Relationships: []component.Relationship{
		{Name: "success", Description: "FlowFiles with their object's content."},
		{Name: "failure", Description: "FlowFiles whose object is missing or forbidden. A server that is down keeps them queued instead."},
	},
	Attributes: withFailureAttributes(map[string]string{
		"s3.url":                  "The object's URL.",
		"s3.bucket":               "Its bucket.",
		"s3.etag":                 "Its entity tag.",
		"s3.version":              "Its version, in a bucket that keeps them.",
		"s3.sseAlgorithm":         "How the server has encrypted it.",
		"s3.expirationTime":       "When a lifecycle rule will delete it, in Unix milliseconds.",
		"s3.expirationTimeRuleId": "That rule.",
		"mime.type":               "Its content type.",
		"filename":                "If it has a Content-Disposition: the bare name there, or the end of its key. Likewise path and absolute.path.",
	}),
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &fetch{
			addresser: newAddresser(c), version: c.Expression("Version"), payer: payer(c),
			start: component.PerFlowFile(c, "Range Start", component.ParseSize), length: component.PerFlowFile(c, "Range Length", component.ParseSize),
		}, nil
	},
})

type fetch struct {
	addresser
	version       *expression.Template
	payer         types.RequestPayer
	start, length func(*component.FlowFile) (int64, error)
}

func (p *fetch) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	o, err := p.address(f)
	v := values{file: f}
	in := &s3.GetObjectInput{Bucket: &o.bucket, Key: &o.key, VersionId: v.optional(p.version), RequestPayer: p.payer}
	start, startErr := p.start(f)
	length, lengthErr := p.length(f)
	if err := cmp.Or(err, v.err, startErr, lengthErr); err != nil {
		return err
	}
	if length > 0 {
		in.Range = new(fmt.Sprintf("bytes=%d-%d", start, start+length-1))
	} else if start > 0 {
		in.Range = new(fmt.Sprintf("bytes=%d-", start))
	}
	out, err := o.client.GetObject(ctx, in)
	if err != nil {
		return route(s, objectstore.S3Error(err))
	}
	defer out.Body.Close()
	if f.Content, err = listing.Copy(s, out.Body); err != nil {
		return component.Retry(fmt.Errorf("reading %s: %w", o.url, err))
	}
	if disposition := aws.ToString(out.ContentDisposition); disposition != "" {
		nameAfter(f, disposition, o.key)
	}
	setIf(f, "mime.type", out.ContentType)
	for key, value := range out.Metadata {
		f.Set(key, value)
	}
	o.describe(f, out.ETag, out.VersionId, out.Expiration, out.ServerSideEncryption)
	s.Transfer(f, "success")
	return nil
}

// nameAfter names f as an object's Content-Disposition says. PutS3Object stores
// a bare file name there when it is given no disposition.
func nameAfter(f *component.FlowFile, disposition, key string) {
	name, err := url.QueryUnescape(disposition)
	if kind, _, _ := strings.Cut(name, ";"); err != nil || kind == "inline" || kind == "attachment" {
		name = key
	}
	if slash := strings.LastIndexByte(name, '/'); slash >= 0 && slash < len(name)-1 {
		f.Set("path", name[:slash])
		f.Set("absolute.path", name)
		name = name[slash+1:]
	}
	f.Set("filename", name)
}
