package objectstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"millrace.dev/millrace/runtime/component"
	identity "millrace.dev/millrace/runtime/services/aws"
	"millrace.dev/millrace/runtime/stall"
)

type s3Bucket struct {
	name     string
	settings S3Settings
	// client is nil until the bucket's region is known.
	client atomic.Pointer[s3.Client]
	Multipart
	encryption      types.ServerSideEncryption
	key             string
	acl             types.ObjectCannedACL
	v1, conditional bool
}

func openS3(site Site, at Location, _ *slog.Logger) (Store, error) {
	get := func(name string) string { return site.Get("fs.s3a.bucket."+at.Authority+"."+name, "fs.s3a."+name) }
	scheme := "https"
	if strings.EqualFold(get("connection.ssl.enabled"), "false") {
		scheme = "http"
	}
	var proxy *url.URL
	if host := get("proxy.host"); host != "" {
		proxy = &url.URL{Scheme: "http", Host: net.JoinHostPort(host, cmp.Or(get("proxy.port"), "80"))}
		if user := get("proxy.username"); user != "" {
			proxy.User = url.UserPassword(user, get("proxy.password"))
		}
	}
	client, providers := stall.Client(silence, nil, proxy), get("aws.credentials.provider")
	who := identity.Identity{
		Anonymous: strings.HasSuffix(providers, "AnonymousAWSCredentialsProvider") && !strings.Contains(providers, ","),
		AccessKey: get("access.key"), SecretKey: get("secret.key"), SessionToken: get("session.token"),
	}
	if strings.Contains(providers, "AssumedRoleCredentialProvider") {
		who.Role = identity.Role{
			ARN: get("assumed.role.arn"), SessionName: get("assumed.role.session.name"), ExternalID: get("assumed.role.external.id"),
			Endpoint: get("assumed.role.sts.endpoint"), Region: get("assumed.role.sts.endpoint.region"), Client: client,
		}
	}
	b := &s3Bucket{
		name: at.Authority, key: cmp.Or(get("encryption.key"), get("server-side-encryption.key")), acl: CannedACL(get("acl.default")),
		v1: get("list.version") == "1", conditional: !strings.EqualFold(get("create.conditional.enabled"), "false"),
		settings: S3Settings{
			Endpoint: identity.WithScheme(get("endpoint"), scheme), Region: get("endpoint.region"),
			PathStyle: strings.EqualFold(get("path.style.access"), "true"), Credentials: who.Credentials(), Client: client,
		},
	}
	switch algorithm := cmp.Or(get("encryption.algorithm"), get("server-side-encryption-algorithm")); algorithm {
	case "", "AES256":
		b.encryption, b.key = types.ServerSideEncryption(algorithm), ""
	case "SSE-KMS":
		b.encryption = types.ServerSideEncryptionAwsKms
	case "DSSE-KMS":
		b.encryption = types.ServerSideEncryptionAwsKmsDsse
	default:
		return nil, fmt.Errorf("fs.s3a.encryption.algorithm %s is not supported; use AES256, SSE-KMS or DSSE-KMS", algorithm)
	}
	if strings.HasSuffix(b.settings.Endpoint, "://s3.amazonaws.com") {
		b.settings.Endpoint = "" // The global endpoint serves only its own region's buckets.
	}
	partSize, partErr := siteSize(get("multipart.size"), 64<<20)
	threshold, thresholdErr := siteSize(get("multipart.threshold"), 128<<20)
	b.Multipart = Multipart{min(threshold, 5<<30), max(partSize, MinPartSize)}
	return flat{b}, errors.Join(partErr, thresholdErr)
}

// CannedACL takes S3's name for an access list, or Java's, such as PublicRead.
func CannedACL(name string) types.ObjectCannedACL {
	squeeze := strings.NewReplacer("-", "", "_", "").Replace
	for _, acl := range types.ObjectCannedACL("").Values() {
		if strings.EqualFold(squeeze(string(acl)), squeeze(name)) {
			return acl
		}
	}
	return types.ObjectCannedACL(name)
}

// connect returns the client, having asked the server for the bucket's region if the site gives none.
func (b *s3Bucket) connect(ctx context.Context) (*s3.Client, error) {
	if client := b.client.Load(); client != nil {
		return client, nil
	}
	settings := b.settings
	if settings.Region == "" {
		settings.Region = "us-east-1"
		out, err := NewS3(settings).HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &b.name})
		refusal, answered := errors.AsType[*smithyhttp.ResponseError](err)
		switch {
		case err == nil:
			settings.Region = cmp.Or(aws.ToString(out.BucketRegion), settings.Region)
		case answered && !Transient(S3Error(err)):
			settings.Region = cmp.Or(refusal.Response.Header.Get("X-Amz-Bucket-Region"), settings.Region)
		default:
			return nil, S3Error(err)
		}
	}
	b.client.Store(NewS3(settings))
	return b.client.Load(), nil
}

func (b *s3Bucket) list(ctx context.Context, prefix string, delimited bool, visit func(File) error) error {
	client, err := b.connect(ctx)
	if err != nil {
		return err
	}
	query := S3Query{Bucket: b.name, Prefix: prefix, V1: b.v1}
	if delimited {
		query.Delimiter = "/"
	}
	return ListS3(ctx, client, query, func(o types.ObjectVersion) error {
		return visit(File{Path: aws.ToString(o.Key), Size: aws.ToInt64(o.Size), Modified: aws.ToTime(o.LastModified), Version: aws.ToString(o.ETag)})
	})
}

func (b *s3Bucket) head(ctx context.Context, key string) (File, error) {
	client, err := b.connect(ctx)
	if err != nil {
		return File{}, err
	}
	out, err := client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.name, Key: &key})
	if err != nil {
		return File{}, S3Error(err)
	}
	return File{Path: key, Size: aws.ToInt64(out.ContentLength), Modified: aws.ToTime(out.LastModified), Version: aws.ToString(out.ETag)}, nil
}

func (b *s3Bucket) get(ctx context.Context, key string) (io.ReadCloser, error) {
	client, err := b.connect(ctx)
	if err != nil {
		return nil, err
	}
	out, err := client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: &key})
	if err != nil {
		return nil, S3Error(err)
	}
	return out.Body, nil
}

func (b *s3Bucket) put(ctx context.Context, key string, content component.Content, replace bool) error {
	client, err := b.connect(ctx)
	if err != nil {
		return err
	}
	in := &s3.PutObjectInput{Bucket: &b.name, Key: &key, ServerSideEncryption: b.encryption, SSEKMSKeyId: Optional(b.key), ACL: b.acl}
	if !replace && b.conditional {
		in.IfNoneMatch = new("*")
	}
	_, err = b.Upload(ctx, client, in, content)
	return err
}

func (b *s3Bucket) delete(ctx context.Context, key string) error {
	client, err := b.connect(ctx)
	if err == nil {
		_, err = client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: &key})
		err = S3Error(err)
	}
	return err
}
