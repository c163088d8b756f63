package objectstore

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// S3Settings say how to reach S3, or a store that speaks its protocol.
type S3Settings struct {
	// Endpoint is a URL, or empty for AWS.
	Endpoint, Region string
	PathStyle        bool
	Credentials      aws.CredentialsProvider
	Client           *http.Client
}

// NewS3 returns a client.
func NewS3(s S3Settings) *s3.Client {
	options := s3.Options{
		Region: s.Region, UsePathStyle: s.PathStyle, Credentials: s.Credentials, HTTPClient: s.Client,
		// Many compatible stores refuse the newer checksums. Uploads carry Content-MD5.
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
		// The engine waits out anything longer than a hiccup.
		Retryer: retry.NewStandard(func(o *retry.StandardOptions) { o.MaxBackoff = 200 * time.Millisecond }),
	}
	if s.Endpoint != "" {
		options.BaseEndpoint = &s.Endpoint
	}
	return s3.New(options)
}

// S3Error gives an error of the client its kind.
func S3Error(err error) error {
	if err == nil {
		return nil
	}
	response, answered := errors.AsType[*smithyhttp.ResponseError](err)
	if !answered || response.HTTPStatusCode() == 0 || fromAnotherService(err) {
		// A credentials file that is missing must not pass for an object that is.
		return errors.New(err.Error())
	}
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		switch api.ErrorCode() {
		case "RequestTimeout", "RequestTimeTooSkewed", "IncompleteBody", "BadDigest", "NoSuchUpload", "InvalidPart",
			"ExpiredToken", "TokenRefreshRequired", "InvalidToken", "InvalidAccessKeyId", "SignatureDoesNotMatch",
			"KMS.ThrottlingException", "ThrottlingException", "XMinioAdminBucketQuotaExceeded":
			// These come as 4xx, but say nothing against the request's object.
			return err
		}
	}
	return kindedError{err, kindOfStatus(response.HTTPStatusCode())}
}

// fromAnotherService reports whether a request failed while getting its credentials.
func fromAnotherService(err error) bool {
	for ; err != nil; err = errors.Unwrap(err) {
		if operation, ok := errors.AsType[*smithy.OperationError](err); ok && operation.ServiceID != s3.ServiceID {
			return true
		}
	}
	return false
}

// An S3Query asks for the objects of a bucket.
type S3Query struct {
	Bucket, Prefix, Delimiter string
	// Versions asks for every version. V1 uses the older call, which some compatible stores need.
	Versions, V1 bool
	Payer        types.RequestPayer
}

// An s3Page is an answer to any of the three calls that list.
type s3Page struct {
	versions []types.ObjectVersion
	objects  []types.Object
	prefixes []types.CommonPrefix
	encoding types.EncodingType
	// marker and version say where the next page starts.
	marker, version *string
	truncated       *bool
}

// ListS3 visits every page's objects. A common prefix comes with nothing but its Key.
func ListS3(ctx context.Context, client *s3.Client, q S3Query, visit func(types.ObjectVersion) error) error {
	for page := (s3Page{truncated: new(true)}); aws.ToBool(page.truncated); {
		last := page
		var err error
		if page, err = q.page(ctx, client, last); err != nil {
			return S3Error(err)
		}
		for _, o := range page.objects {
			page.versions = append(page.versions, types.ObjectVersion{
				Key: o.Key, ETag: o.ETag, Size: o.Size, LastModified: o.LastModified, Owner: o.Owner,
				StorageClass: types.ObjectVersionStorageClass(o.StorageClass), IsLatest: new(true),
			})
		}
		for _, prefix := range page.prefixes {
			page.versions = append(page.versions, types.ObjectVersion{Key: prefix.Prefix})
		}
		for _, version := range page.versions {
			version.Key = page.decode(version.Key)
			if err := visit(version); err != nil {
				return err
			}
		}
		stuck := aws.ToString(page.marker) == aws.ToString(last.marker) && aws.ToString(page.version) == aws.ToString(last.version)
		if aws.ToBool(page.truncated) && (stuck || page.marker == nil) {
			return errors.New("the server cut a listing short without saying where it goes on")
		}
	}
	return nil
}

// decode undoes the encoding without which XML could not carry every key.
func (p s3Page) decode(key *string) *string {
	if plain, err := url.QueryUnescape(aws.ToString(key)); key != nil && err == nil && p.encoding == types.EncodingTypeUrl {
		return &plain
	}
	return key
}

func (q S3Query) page(ctx context.Context, client *s3.Client, last s3Page) (p s3Page, err error) {
	prefix, delimiter := Optional(q.Prefix), Optional(q.Delimiter)
	switch {
	case q.Versions:
		out, err := client.ListObjectVersions(ctx, &s3.ListObjectVersionsInput{
			Bucket: &q.Bucket, Prefix: prefix, Delimiter: delimiter, RequestPayer: q.Payer, EncodingType: types.EncodingTypeUrl,
			KeyMarker: last.marker, VersionIdMarker: last.version,
		})
		if err != nil {
			return p, err
		}
		p = s3Page{versions: out.Versions, prefixes: out.CommonPrefixes, encoding: out.EncodingType, truncated: out.IsTruncated}
		p.marker, p.version = p.decode(out.NextKeyMarker), out.NextVersionIdMarker
	case q.V1:
		out, err := client.ListObjects(ctx, &s3.ListObjectsInput{
			Bucket: &q.Bucket, Prefix: prefix, Delimiter: delimiter, RequestPayer: q.Payer, EncodingType: types.EncodingTypeUrl,
			Marker: last.marker,
		})
		if err != nil {
			return p, err
		}
		p = s3Page{objects: out.Contents, prefixes: out.CommonPrefixes, encoding: out.EncodingType, truncated: out.IsTruncated}
		// S3 gives a marker only with a delimiter. Otherwise the last key serves.
		if p.marker = p.decode(out.NextMarker); aws.ToString(p.marker) == "" && len(p.objects) > 0 {
			p.marker = p.decode(p.objects[len(p.objects)-1].Key)
		}
	default:
		out, err := client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{
			Bucket: &q.Bucket, Prefix: prefix, Delimiter: delimiter, RequestPayer: q.Payer, EncodingType: types.EncodingTypeUrl,
			ContinuationToken: last.marker,
		})
		if err != nil {
			return p, err
		}
		p = s3Page{objects: out.Contents, prefixes: out.CommonPrefixes, encoding: out.EncodingType, truncated: out.IsTruncated}
		p.marker = out.NextContinuationToken
	}
	return p, nil
}

// Optional returns text as the client takes a field that may be left out.
func Optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
