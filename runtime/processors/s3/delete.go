package s3

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/processors/objectstore"
)

// Delete is DeleteS3Object.
var Delete = define("DeleteS3Object", component.Definition{
	Summary: "Deletes an object, or one of its versions. One that is already gone counts as deleted.",
	// A replay from before a fetch would no longer find the object.
	SyncedInput: true,
	Properties:  objectProperties(versionProperty),
	Ignored: []string{
		"FullControl User List", "Read Permission User List", "Write Permission User List", "Read ACL User List", "Write ACL User List", "Owner",
	},
	Relationships: []component.Relationship{
		{Name: "success", Description: "FlowFiles whose object is gone."},
		{Name: "failure", Description: "FlowFiles whose object may not be deleted. A server that is down keeps them queued instead."},
	},
	Attributes: withFailureAttributes(map[string]string{}),
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &remover{newAddresser(c), c.Expression("Version")}, nil
	},
})

type remover struct {
	addresser
	version *expression.Template
}

func (p *remover) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	o, err := p.address(f)
	v := values{file: f}
	in := &s3.DeleteObjectInput{Bucket: &o.bucket, Key: &o.key, VersionId: v.optional(p.version)}
	if err := cmp.Or(err, v.err); err != nil {
		return err
	}
	if _, err := o.client.DeleteObject(ctx, in); err != nil {
		return route(s, objectstore.S3Error(err))
	}
	s.Transfer(f, "success")
	return nil
}
