package objectstore

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"millrace.dev/millrace/runtime/component"
)

// Multipart says above what size an object is uploaded in parts, and in what parts.
type Multipart struct{ Threshold, PartSize int64 }

// Upload stores content as the object that in describes, in parts if it is large.
func (m Multipart) Upload(ctx context.Context, client *s3.Client, in *s3.PutObjectInput, content component.Content) (*s3.PutObjectOutput, error) {
	if content.Size() > m.Threshold {
		out, err := m.uploadParts(ctx, client, in, content)
		return out, S3Error(err)
	}
	sum, err := contentMD5(content)
	if err != nil {
		return nil, err
	}
	in.Body, in.ContentLength, in.ContentMD5 = content.Reader(), new(content.Size()), &sum
	out, err := client.PutObject(ctx, in)
	return out, S3Error(err)
}

func (m Multipart) uploadParts(ctx context.Context, client *s3.Client, in *s3.PutObjectInput, content component.Content) (_ *s3.PutObjectOutput, err error) {
	upload, err := client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{
		Bucket: in.Bucket, Key: in.Key, Metadata: in.Metadata, Tagging: in.Tagging, StorageClass: in.StorageClass,
		ContentType: in.ContentType, ContentDisposition: in.ContentDisposition, CacheControl: in.CacheControl,
		ServerSideEncryption: in.ServerSideEncryption, SSEKMSKeyId: in.SSEKMSKeyId, ACL: in.ACL,
		GrantFullControl: in.GrantFullControl, GrantRead: in.GrantRead, GrantReadACP: in.GrantReadACP, GrantWriteACP: in.GrantWriteACP,
	})
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			// Parts that are left behind are paid for, but the next try does not need this to work.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
			defer cancel()
			_, _ = client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: in.Bucket, Key: in.Key, UploadId: upload.UploadId})
		}
	}()
	parts := split(content, m.PartSize)
	sent := make([]types.CompletedPart, len(parts))
	err = sendParts(ctx, len(parts), func(ctx context.Context, i int) error {
		sum, err := contentMD5(parts[i])
		if err != nil {
			return err
		}
		sent[i].PartNumber = new(int32(i + 1))
		out, err := client.UploadPart(ctx, &s3.UploadPartInput{
			Bucket: in.Bucket, Key: in.Key, UploadId: upload.UploadId, PartNumber: sent[i].PartNumber,
			Body: parts[i].Reader(), ContentLength: new(parts[i].Size()), ContentMD5: &sum,
		})
		if err == nil {
			sent[i].ETag = out.ETag
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	out, err := client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: in.Bucket, Key: in.Key, UploadId: upload.UploadId, IfNoneMatch: in.IfNoneMatch,
		MultipartUpload: &types.CompletedMultipartUpload{Parts: sent},
	})
	if err != nil {
		return nil, err
	}
	return &s3.PutObjectOutput{ETag: out.ETag, VersionId: out.VersionId, Expiration: out.Expiration, ServerSideEncryption: out.ServerSideEncryption}, nil
}

// MinPartSize is the smallest part that S3 takes, except as the last.
const MinPartSize = 5 << 20
