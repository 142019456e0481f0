package s3store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/driftline-dev/driftline/pipeline"
)

var errNoVersionListing = errors.New("versions cannot be listed")

// List implements [pipeline.Store]. Where the server or the policy has no
// listing of versions, it lists the current objects.
func (s *Store) List(ctx context.Context, prefix string) iter.Seq2[pipeline.Object, error] {
	return func(yield func(pipeline.Object, error) bool) {
		emit := func(object pipeline.Object) bool {
			var inside bool
			object.Key, inside = strings.CutPrefix(object.Key, s.prefix)
			return !inside || pipeline.ValidateKey(object.Key) != nil || yield(object, nil)
		}
		err := s.listVersions(ctx, prefix, emit)
		if errors.Is(err, errNoVersionListing) {
			err = s.listCurrent(ctx, prefix, emit)
		}
		if err != nil {
			yield(pipeline.Object{}, fmt.Errorf("list s3://%s/%s: %w", s.bucket, s.prefix+prefix, err))
		}
	}
}

func (s *Store) listVersions(ctx context.Context, prefix string, emit func(pipeline.Object) bool) error {
	in := &s3.ListObjectVersionsInput{Bucket: &s.bucket, Prefix: s.path(prefix), MaxKeys: &s.pageSize, EncodingType: types.EncodingTypeUrl}
	for {
		page, err := s.client.ListObjectVersions(ctx, in)
		if in.KeyMarker == nil && hasCode(err, "AccessDenied", "NotImplemented", "MethodNotAllowed") {
			return errNoVersionListing
		} else if err != nil {
			return err
		}
		for _, v := range page.Versions {
			object := describe(listedKey(v.Key, page.EncodingType), v.VersionId, v.ETag, v.Size, v.LastModified)
			if !aws.ToBool(v.IsLatest) {
				object.Version = aws.ToString(v.VersionId) // even the null version must now be asked for by name
			}
			if !emit(object) {
				return nil
			}
		}
		if !aws.ToBool(page.IsTruncated) {
			return nil
		}
		in.KeyMarker = optional(listedKey(page.NextKeyMarker, page.EncodingType))
		in.VersionIdMarker = optional(aws.ToString(page.NextVersionIdMarker))
		if in.KeyMarker == nil {
			return errors.New("the server cut the listing short without saying where to go on")
		}
	}
}

func (s *Store) listCurrent(ctx context.Context, prefix string, emit func(pipeline.Object) bool) error {
	pages := s3.NewListObjectsV2Paginator(s.client, &s3.ListObjectsV2Input{
		Bucket: &s.bucket, Prefix: s.path(prefix), MaxKeys: &s.pageSize, EncodingType: types.EncodingTypeUrl,
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, o := range page.Contents {
			if !emit(describe(listedKey(o.Key, page.EncodingType), nil, o.ETag, o.Size, o.LastModified)) {
				return nil
			}
		}
	}
	return nil
}

// listedKey undoes the encoding that keeps one odd key from breaking a whole page of XML.
func listedKey(key *string, encoding types.EncodingType) string {
	if decoded, err := url.QueryUnescape(aws.ToString(key)); err == nil && encoding == types.EncodingTypeUrl {
		return decoded
	}
	return aws.ToString(key)
}
