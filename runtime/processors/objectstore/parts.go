package objectstore

import (
	"context"
	"crypto/md5"
	"encoding/base64"

	"golang.org/x/sync/errgroup"

	"millrace.dev/millrace/runtime/component"
)

const (
	// maxParts is S3's limit on the parts of one upload. Azure's is higher.
	maxParts      = 10_000
	parallelParts = 4
)

// split cuts content into parts of the given size, or larger if there would be too many.
func split(content component.Content, size int64) []component.Content {
	size = max(size, (content.Size()+maxParts-1)/maxParts)
	var parts []component.Content
	for offset := int64(0); offset < content.Size(); offset += size {
		parts = append(parts, content.Slice(offset, min(size, content.Size()-offset)))
	}
	return parts
}

// sendParts uploads a few parts at a time, until one fails.
func sendParts(ctx context.Context, n int, upload func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelParts)
	for i := range n {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return upload(ctx, i)
		})
	}
	return group.Wait()
}

// contentMD5 returns the header by which a store checks that content arrived intact.
func contentMD5(content component.Content) (string, error) {
	sum := md5.New()
	_, err := content.WriteTo(sum)
	return base64.StdEncoding.EncodeToString(sum.Sum(nil)), err
}
