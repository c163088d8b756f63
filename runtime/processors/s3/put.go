package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"mime"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/net/http/httpguts"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/processors/objectstore"
)

func grantProperty(name, attribute, right string) component.Property {
	return component.Property{
		Name: name, Default: "${s3.permissions." + attribute + ".users}", Expressions: component.FlowFileAttributes,
		Description: "The IDs or e-mail addresses, separated by commas, of those who may " + right + ".",
	}
}

// storageClasses are S3's, which NiFi 1 spells in Java's way.
func storageClasses() (choices []component.Choice) {
	for _, class := range types.StorageClass("").Values() {
		java := strings.NewReplacer("_IA", "InfrequentAccess", "_IR", "InstantRetrieval", "_", "").Replace(string(class))
		choices = append(choices, component.Choice{Value: string(class), Aliases: []string{java}})
	}
	return choices
}

// Put is PutS3Object.
var Put = define("PutS3Object", component.Definition{
	Summary: "Stores each FlowFile as an object, in parts if it is large. The FlowFile moves on once the server has confirmed it.",
	Properties: objectProperties([]component.Property{
		{Name: "Content Type", Expressions: component.FlowFileAttributes, Description: "The object's media type."},
		{Name: "Content Disposition", Choices: component.OneOf("inline", "attachment"),
			Description: "How a browser presents the object. Without it, the header holds the file name alone."},
		{Name: "Cache Control", Expressions: component.FlowFileAttributes, Description: "The object's Cache-Control header."},
		{Name: "Storage Class", Required: true, Default: "STANDARD", Choices: storageClasses(), Description: "The object's storage class."},
		{Name: "Server Side Encryption", Aliases: []string{"server-side-encryption"}, Default: "None", Choices: component.OneOf("None", "AES256"),
			Description: "Asks the server to encrypt the object with its own key."},
		encryptionProperty,
		{Name: "Object Tags Prefix", Aliases: []string{"s3-object-tags-prefix"}, Expressions: component.FlowFileAttributes,
			Description: "Attributes whose names start with this become the object's tags."},
		component.Flag("Remove Tag Prefix", "false", "Leaves the prefix out of the tags' names.", "s3-object-remove-tags-prefix"),
		grantProperty("FullControl User List", "full", "do anything with the object"),
		grantProperty("Read Permission User List", "read", "read the object"),
		grantProperty("Read ACL User List", "readacl", "read its access list"),
		grantProperty("Write ACL User List", "writeacl", "change its access list"),
		{Name: "Canned ACL", Aliases: []string{"canned-acl"}, Default: "${s3.permissions.cannedacl}", Expressions: component.FlowFileAttributes,
			Description: "One of S3's ready-made access lists, such as bucket-owner-full-control."},
		{Name: "Multipart Threshold", Required: true, Default: "5 GB", Validate: component.DataSizeBetween(objectstore.MinPartSize, 5<<30),
			Description: "Larger content is uploaded in parts."},
		{Name: "Multipart Part Size", Required: true, Default: "5 GB", Validate: component.DataSizeBetween(objectstore.MinPartSize, 5<<30),
			Description: "The size of a part. Parts stream, so it costs no memory."},
		{Name: "Multipart Upload AgeOff Interval", Required: true, Default: "60 min", Validate: component.TimePeriod,
			Description: "How often, while uploading in parts, to look for abandoned uploads in the bucket."},
		{Name: "Multipart Upload Max Age Threshold", Required: true, Default: "7 days", Validate: component.TimePeriod,
			Description: "The age at which an unfinished upload is aborted."},
		objectstore.TransferSourceProperty(),
	}...),
	Dynamic: &component.Property{Name: "A key of user metadata", Expressions: component.FlowFileAttributes, Description: "Its value."},
	Ignored: []string{
		"Write Permission User List", "Owner", "Expiration Time Rule", "File Resource Service",
		"Temporary Directory Multipart State", "s3-temporary-directory-multipart", "Use Chunked Encoding", "use-chunked-encoding",
	},
	Relationships: []component.Relationship{
		{Name: "success", Description: "FlowFiles that are stored."},
		{Name: "failure", Description: "FlowFiles that S3 refuses. A server that is down, or a lack of permission, keeps them queued instead."},
	},
	Attributes: withFailureAttributes(map[string]string{
		"s3.url":                  "The object's URL.",
		"s3.bucket":               "Its bucket.",
		"s3.key":                  "Its key.",
		"s3.etag":                 "Its entity tag.",
		"s3.version":              "Its version, in a bucket that keeps them.",
		"s3.storeClass":           "Its storage class.",
		"s3.contenttype":          "Its media type, if one was given.",
		"s3.contentdisposition":   "Its disposition, if one was given.",
		"s3.cachecontrol":         "Its Cache-Control header, if one was given.",
		"s3.usermetadata":         "Its user metadata, as key=value pairs.",
		"s3.apimethod":            "putobject or multipartupload.",
		"s3.sseAlgorithm":         "How the server has encrypted it.",
		"s3.expirationTime":       "When a lifecycle rule will delete it, in Unix milliseconds.",
		"s3.expirationTimeRuleId": "That rule.",
	}),
	NewTransformer: newPut,
})

type put struct {
	addresser
	objectstore.Multipart
	contentType, cacheControl, tagPrefix, acl *expression.Template
	full, read, readACL, writeACL             *expression.Template
	metadataKeys                              []string
	metadata                                  map[string]*expression.Template
	disposition                               string
	class                                     types.StorageClass
	encryption                                types.ServerSideEncryption
	trimTags                                  bool
	sweepEvery, abandonedAfter                time.Duration
	// swept is when abandoned uploads were last looked for, in Unix milliseconds.
	swept atomic.Int64
	log   *slog.Logger
}

func newPut(c *component.Config) (component.Transformer, error) {
	p := &put{
		addresser: newAddresser(c), log: c.Log,
		Multipart:   objectstore.Multipart{Threshold: c.Size("Multipart Threshold"), PartSize: c.Size("Multipart Part Size")},
		contentType: c.Expression("Content Type"), cacheControl: c.Expression("Cache Control"), disposition: c.Text("Content Disposition"),
		tagPrefix: c.Expression("Object Tags Prefix"), trimTags: c.Bool("Remove Tag Prefix"), acl: c.Expression("Canned ACL"),
		full: c.Expression("FullControl User List"), read: c.Expression("Read Permission User List"),
		readACL: c.Expression("Read ACL User List"), writeACL: c.Expression("Write ACL User List"),
		class: types.StorageClass(c.Text("Storage Class")), metadataKeys: c.Dynamic(), metadata: map[string]*expression.Template{},
		sweepEvery: c.Duration("Multipart Upload AgeOff Interval"), abandonedAfter: c.Duration("Multipart Upload Max Age Threshold"),
	}
	if c.Text("Server Side Encryption") == "AES256" {
		p.encryption = types.ServerSideEncryptionAes256
	}
	for _, key := range p.metadataKeys {
		if p.metadata[key] = c.Expression(key); !httpguts.ValidHeaderFieldName(key) {
			c.Invalid(key, "cannot be a key of user metadata, which is sent as an HTTP header; rename it")
		}
	}
	return p, nil
}

func (p *put) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	o, err := p.address(f)
	if err != nil {
		return err
	}
	in, err := p.request(o, f)
	if err != nil {
		return err
	}
	// The client fills in a default.
	setIf(f, "s3.contenttype", in.ContentType)
	if f.Set("s3.apimethod", "putobject"); f.Content.Size() > p.Threshold {
		f.Set("s3.apimethod", "multipartupload")
		p.sweep(ctx, o)
	}
	out, err := p.Upload(ctx, o.client, in, f.Content)
	if errors.Is(err, fs.ErrPermission) {
		// A missing permission is no fault of the FlowFile's, and failure often discards.
		s.Yield()
		return component.Retry(err)
	} else if err != nil {
		return route(s, err)
	}
	o.describe(f, out.ETag, out.VersionId, out.Expiration, out.ServerSideEncryption)
	f.Set("s3.key", o.key)
	f.Set("s3.storeClass", string(p.class))
	setIf(f, "s3.cachecontrol", in.CacheControl)
	setIf(f, "s3.contentdisposition", &p.disposition)
	var pairs strings.Builder
	for _, key := range p.metadataKeys {
		pairs.WriteString(key + "=" + in.Metadata[key])
	}
	setIf(f, "s3.usermetadata", new(pairs.String()))
	s.Transfer(f, "success")
	return nil
}

func (p *put) request(o object, f *component.FlowFile) (*s3.PutObjectInput, error) {
	v := values{file: f}
	filename, _ := f.Attribute("filename")
	in := &s3.PutObjectInput{
		Bucket: &o.bucket, Key: &o.key, StorageClass: p.class, ServerSideEncryption: p.encryption,
		ContentType: v.optional(p.contentType), CacheControl: v.optional(p.cacheControl), ACL: objectstore.CannedACL(v.text(p.acl)),
		GrantFullControl: grantees(v.text(p.full)), GrantRead: grantees(v.text(p.read)),
		GrantReadACP: grantees(v.text(p.readACL)), GrantWriteACP: grantees(v.text(p.writeACL)),
		ContentDisposition: objectstore.Optional(cmp.Or(p.disposition, url.QueryEscape(filename))), Metadata: map[string]string{},
	}
	if p.disposition == "attachment" {
		in.ContentDisposition = new(mime.FormatMediaType("attachment", map[string]string{"filename": filename}))
	}
	for key, value := range p.metadata {
		// This is how S3 itself writes what a header cannot hold.
		in.Metadata[key] = mime.BEncoding.Encode("UTF-8", v.text(value))
	}
	if prefix := v.text(p.tagPrefix); prefix != "" {
		tags := url.Values{}
		for key, value := range f.All() {
			if rest, tagged := strings.CutPrefix(key, prefix); tagged && p.trimTags {
				tags.Set(rest, value)
			} else if tagged {
				tags.Set(key, value)
			}
		}
		in.Tagging = objectstore.Optional(tags.Encode())
	}
	for _, header := range []*string{in.ContentType, in.CacheControl, in.GrantFullControl, in.GrantRead, in.GrantReadACP, in.GrantWriteACP, new(string(in.ACL))} {
		if !httpguts.ValidHeaderFieldValue(aws.ToString(header)) {
			return nil, fmt.Errorf("%.80q cannot be sent as an HTTP header", *header)
		}
	}
	return in, v.err
}

func grantees(list string) *string {
	users := component.SplitList(list)
	for i, user := range users {
		if users[i] = fmt.Sprintf("id=%q", user); strings.Contains(user, "@") {
			users[i] = fmt.Sprintf("emailAddress=%q", user)
		}
	}
	return objectstore.Optional(strings.Join(users, ","))
}

// sweep aborts a page of the uploads that crashes have left behind, if that is due.
func (p *put) sweep(ctx context.Context, o object) {
	now, last := time.Now(), p.swept.Load()
	if now.Sub(time.UnixMilli(last)) < p.sweepEvery || !p.swept.CompareAndSwap(last, now.UnixMilli()) {
		return
	}
	out, err := o.client.ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{Bucket: &o.bucket})
	for i := 0; err == nil && i < len(out.Uploads); i++ {
		if upload := out.Uploads[i]; upload.Initiated != nil && now.Sub(*upload.Initiated) > p.abandonedAfter {
			_, err = o.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &o.bucket, Key: upload.Key, UploadId: upload.UploadId})
		}
	}
	if err != nil {
		p.log.Warn("cannot clear abandoned multipart uploads; a lifecycle rule on the bucket can", "error", err)
	}
}
