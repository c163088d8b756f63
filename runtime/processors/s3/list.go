package s3

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/listing"
	"millrace.dev/millrace/runtime/processors/objectstore"
	"millrace.dev/millrace/runtime/record"
)

// List is ListS3.
var List = define("ListS3", component.Definition{
	Summary: "Makes an empty FlowFile for each new or changed object of a bucket, oldest first, for FetchS3Object to fill.",
	Input:   component.InputForbidden, Serial: true, PrimaryOnly: true, Period: listing.Period, Repeats: listing.Untracked,
	Properties: append([]component.Property{
		{Name: "Bucket", Required: true, Expressions: component.Environment, Validate: component.NonEmpty, Description: "The bucket to list."},
		{Name: "Prefix", Aliases: []string{"prefix"}, Expressions: component.Environment, Description: "Lists only the keys that start with this."},
		{Name: "Delimiter", Aliases: []string{"delimiter"}, Description: "Leaves out the keys that hold this after the prefix."},
		component.RequiredFlag("Use Versions", "false", "Lists every version of each object.", "use-versions"),
		{Name: "List Type", Aliases: []string{"list-type"}, Required: true, Default: "1", Description: "Which of S3's calls to use.",
			Choices: []component.Choice{{Value: "1", Aliases: []string{"List Objects V1"}}, {Value: "2", Aliases: []string{"List Objects V2"}}}},
		{Name: "Minimum Object Age", Aliases: []string{"min-age"}, Required: true, Default: "0 sec", Validate: component.TimePeriod,
			Description: "Leaves objects that were modified more recently than this."},
		{Name: "Maximum Object Age", Aliases: []string{"max-age"}, Validate: component.TimePeriod,
			Description: "Leaves objects that were modified longer ago than this."},
		component.RequiredFlag("Write Object Tags", "false", "Adds each object's tags, at one more request for each.", "write-s3-object-tags"),
		component.RequiredFlag("Write User Metadata", "false", "Adds each object's user metadata, at one more request for each.", "write-s3-user-metadata"),
		payerProperty, listing.WriterProperty(),
	}, listing.StrategyProperties()...),
	Ignored:       listing.Ignored("Listing Batch Size"),
	Relationships: []component.Relationship{{Name: "success", Description: "One FlowFile for each object, or the records of a listing."}},
	Attributes: map[string]string{
		"filename":           "The object's key.",
		"s3.bucket":          "Its bucket.",
		"s3.region":          "The bucket's region.",
		"s3.owner":           "The ID of its owner, where the listing gives one.",
		"s3.etag":            "Its entity tag.",
		"s3.lastModified":    "When it was last modified, in Unix milliseconds.",
		"s3.length":          "Its size in bytes.",
		"s3.storeClass":      "Its storage class.",
		"s3.isLatest":        "Whether this is its latest version.",
		"s3.version":         "Its version, when versions are listed.",
		"s3.tag.*":           "Each of its tags, if asked for.",
		"s3.user.metadata.*": "Each item of its user metadata, if asked for.",
	},
	NewProcessor: newList,
})

type list struct {
	client *s3.Client
	region string
	query  objectstore.S3Query
	listing.Limits
	tags, metadata bool
	log            *slog.Logger
}

type details struct {
	etag, version, owner, class string
	latest                      bool
}

type entry = listing.Entry[details]

func newList(c *component.Config) (component.Processor, error) {
	l := &list{
		Limits: listing.AgesFrom(c, "Minimum Object Age", "Maximum Object Age"),
		tags:   c.Bool("Write Object Tags"), metadata: c.Bool("Write User Metadata"), log: c.Log,
		query: objectstore.S3Query{
			Bucket: c.Text("Bucket"), Prefix: c.Text("Prefix"), Delimiter: c.Text("Delimiter"),
			Versions: c.Bool("Use Versions"), V1: c.Text("List Type") == "1", Payer: payer(c),
		},
	}
	var err error
	l.client, l.region, err = newConnection(c).client(nil)
	text := record.Of(record.String)
	return listing.New(c, listing.Source[details]{
		Scan: l.scan, Describe: l.describe, Row: l.row, Attributes: map[string]string{"s3.region": l.region},
		Schema: record.NewSchema(
			record.Field{Name: "key", Type: text, Required: true},
			record.Field{Name: "bucket", Type: text, Required: true},
			record.Field{Name: "owner", Type: text},
			record.Field{Name: "etag", Type: text, Required: true},
			record.Field{Name: "lastModified", Type: record.Of(record.Timestamp), Required: true},
			record.Field{Name: "size", Type: record.Of(record.Long), Required: true},
			record.Field{Name: "storageClass", Type: text, Required: true},
			record.Field{Name: "latest", Type: record.Of(record.Boolean), Required: true},
			record.Field{Name: "versionId", Type: text},
			record.Field{Name: "tags", Type: record.MapOf(text)},
			record.Field{Name: "userMetadata", Type: record.MapOf(text)},
		),
	}, listing.Options{Location: l.query.Bucket + "/" + l.query.Prefix, Scope: component.Cluster}.Strategy(c)), err
}

func (l *list) scan(ctx context.Context, visit func(entry)) error {
	return objectstore.ListS3(ctx, l.client, l.query, func(o types.ObjectVersion) error {
		if o.LastModified == nil || !l.Admit(*o.LastModified, aws.ToInt64(o.Size)) {
			return nil
		}
		d := details{etag: etag(o.ETag), class: string(o.StorageClass), latest: aws.ToBool(o.IsLatest)}
		if o.Owner != nil {
			d.owner = aws.ToString(o.Owner.ID)
		}
		// This is the version of an object from before versioning was turned on.
		if aws.ToString(o.VersionId) != "null" {
			d.version = aws.ToString(o.VersionId)
		}
		visit(entry{Key: aws.ToString(o.Key), Modified: *o.LastModified, Size: aws.ToInt64(o.Size), Version: d.etag + d.version, Details: d})
		return nil
	})
}

// extras returns the tags and the user metadata, where they are asked for and may be read.
func (l *list) extras(ctx context.Context, e entry) (tags, metadata map[string]string, err error) {
	version := objectstore.Optional(e.Details.version)
	check := func(failure error) bool {
		if failure = objectstore.S3Error(failure); objectstore.Transient(failure) {
			err = fmt.Errorf("describing %s: %w", e.Key, failure)
		} else if failure != nil {
			l.log.Warn("listing an object without its tags or metadata", "key", e.Key, "error", failure)
		}
		return failure == nil
	}
	if l.tags {
		in := &s3.GetObjectTaggingInput{Bucket: &l.query.Bucket, Key: &e.Key, VersionId: version, RequestPayer: l.query.Payer}
		if out, err := l.client.GetObjectTagging(ctx, in); check(err) {
			tags = map[string]string{}
			for _, tag := range out.TagSet {
				tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
			}
		}
	}
	if l.metadata {
		in := &s3.HeadObjectInput{Bucket: &l.query.Bucket, Key: &e.Key, VersionId: version, RequestPayer: l.query.Payer}
		if out, err := l.client.HeadObject(ctx, in); check(err) {
			metadata = out.Metadata
		}
	}
	return tags, metadata, err
}

func (l *list) describe(ctx context.Context, e entry, f *component.FlowFile) error {
	tags, metadata, err := l.extras(ctx, e)
	f.Set("filename", e.Key)
	f.Set("s3.bucket", l.query.Bucket)
	f.Set("s3.region", l.region)
	f.Set("s3.etag", e.Details.etag)
	f.Set("s3.lastModified", strconv.FormatInt(e.Modified.UnixMilli(), 10))
	f.Set("s3.length", strconv.FormatInt(e.Size, 10))
	f.Set("s3.storeClass", e.Details.class)
	f.Set("s3.isLatest", strconv.FormatBool(e.Details.latest))
	setIf(f, "s3.owner", &e.Details.owner)
	setIf(f, "s3.version", &e.Details.version)
	for key, value := range tags {
		f.Set("s3.tag."+key, value)
	}
	for key, value := range metadata {
		f.Set("s3.user.metadata."+key, value)
	}
	return err
}

func (l *list) row(ctx context.Context, e entry) ([]record.Value, error) {
	tags, metadata, err := l.extras(ctx, e)
	return []record.Value{
		record.StringValue(e.Key), record.StringValue(l.query.Bucket), textOrNull(e.Details.owner), record.StringValue(e.Details.etag),
		record.TimestampValue(e.Modified), record.LongValue(e.Size), record.StringValue(e.Details.class), record.BoolValue(e.Details.latest),
		textOrNull(e.Details.version), mapOrNull(tags), mapOrNull(metadata),
	}, err
}

func textOrNull(text string) record.Value {
	if text == "" {
		return record.Value{}
	}
	return record.StringValue(text)
}

func mapOrNull(m map[string]string) record.Value {
	if m == nil {
		return record.Value{}
	}
	var entries []record.Entry
	for _, key := range slices.Sorted(maps.Keys(m)) {
		entries = append(entries, record.Entry{Key: key, Value: record.StringValue(m[key])})
	}
	return record.MapValue(entries)
}
