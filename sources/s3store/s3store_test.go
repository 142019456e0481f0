package s3store

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/driftline-dev/driftline/internal/testkit/s3test"
	"github.com/driftline-dev/driftline/pipeline"
	"github.com/driftline-dev/driftline/sources/internal/storetest"
)

func TestOnMinIO(t *testing.T) {
	minio := s3test.Start(t)
	for _, variable := range minio.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	open := func(t *testing.T, address, endpoint string) *Store {
		s, err := Open(t.Context(), address, Options{Endpoint: endpoint})
		if err != nil {
			t.Fatal(err)
		}
		s.pageSize = 5
		return s
	}
	put := func(t *testing.T, s *Store, path, content string) {
		if _, err := s.client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: &s.bucket, Key: &path, Body: strings.NewReader(content)}); err != nil {
			t.Fatal(err)
		}
	}
	keepVersions := func(t *testing.T, s *Store) *Store {
		_, err := s.client.PutBucketVersioning(t.Context(), &s3.PutBucketVersioningInput{
			Bucket: &s.bucket, VersioningConfiguration: &types.VersioningConfiguration{Status: types.BucketVersioningStatusEnabled},
		})
		if err != nil {
			t.Fatal(err)
		}
		return s
	}

	t.Run("under a prefix", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) pipeline.Store {
			s := open(t, "s3://"+minio.Bucket(t)+"/my plans/", minio.Endpoint)
			put(t, s, "my plans-old/w/a", "a neighbour")
			put(t, s, "my plans/folder/", "")
			return s
		})
	})

	t.Run("versioned", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) pipeline.Store {
			return keepVersions(t, open(t, "s3://"+minio.Bucket(t), minio.Endpoint))
		})
	})

	t.Run("each version is an object", func(t *testing.T) {
		s := open(t, "s3://"+minio.Bucket(t), minio.Endpoint)
		put(t, s, "w/a b+c", "before versioning")
		keepVersions(t, s)
		for i := range 11 {
			put(t, s, "w/a b+c", fmt.Sprint(i))
		}
		latest, _ := storetest.Read(t, s, pipeline.Ref{Key: "w/a b+c"})
		if named, _ := storetest.Read(t, s, latest.Ref); latest.Version == "" || named.ScanID() != latest.ScanID() {
			t.Errorf("with its version the object is %+v, and without %+v", named, latest)
		}
		marker, err := s.client.DeleteObject(t.Context(), &s3.DeleteObjectInput{Bucket: &s.bucket, Key: aws.String("w/a b+c")})
		if err != nil {
			t.Fatal(err)
		}
		for _, version := range []string{"", *marker.VersionId, "not-a-version"} {
			storetest.WantGone(t, s, pipeline.Ref{Key: "w/a b+c", Version: version})
		}
		contents := map[string]bool{}
		for _, listed := range storetest.List(t, s, "") {
			opened, content := storetest.Read(t, s, listed.Ref)
			contents[content] = true
			if err := s.Delete(t.Context(), listed.Ref); err != nil || opened.ScanID() != listed.ScanID() {
				t.Errorf("listed %+v, opened %+v; Delete gave %v", listed, opened, err)
			}
		}
		if len(contents) != 12 {
			t.Errorf("read the versions %v, want 12", contents)
		}
		storetest.WantKeys(t, s, "")
	})

	t.Run("deleting erases an object that is older than versioning", func(t *testing.T) {
		s := open(t, "s3://"+minio.Bucket(t), minio.Endpoint)
		object := storetest.Create(t, s, "w/a", "secret")
		if err := keepVersions(t, s).Delete(t.Context(), object.Ref); err != nil {
			t.Fatal(err)
		}
		storetest.WantKeys(t, s, "")
	})

	t.Run("a policy without version listing", func(t *testing.T) {
		target, _ := url.Parse(minio.Endpoint)
		proxy := httputil.NewSingleHostReverseProxy(target)
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Has("versions") {
				http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
				return
			}
			proxy.ServeHTTP(w, r)
		}))
		defer front.Close()
		s := open(t, "s3://"+minio.Bucket(t)+"/p", front.URL)
		var keys []string
		for i := range 7 {
			keys = append(keys, storetest.Create(t, s, fmt.Sprint("w/a+ ", i), "{}").Key)
		}
		storetest.WantKeys(t, s, "", keys...)
	})

	t.Run("a missing bucket is an outage", func(t *testing.T) {
		s, ref := open(t, "s3://no-such-bucket", minio.Endpoint), pipeline.Ref{Key: "w/a"}
		_, _, openErr := s.Open(t.Context(), ref)
		_, statErr := s.Stat(t.Context(), ref)
		for _, err := range []error{openErr, statErr, s.Delete(t.Context(), ref)} {
			if err == nil || errors.Is(err, pipeline.ErrNotFound) {
				t.Errorf("got %v, want an error that is retried", err)
			}
		}
	})
}

func TestBadAddressesAreRefusedWithoutQuotingCredentials(t *testing.T) {
	for _, address := range []string{"s3://", "bucket", "s3://key:CANARY@bucket", "s3://bucket/../other"} {
		if _, err := New(nil, address); err == nil || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("New(%q) = %v", address, err)
		}
	}
	if _, err := Open(t.Context(), "s3://b", Options{Endpoint: "http://key:CANARY@127.0.0.1"}); err == nil || strings.Contains(err.Error(), "CANARY") {
		t.Errorf("Open = %v", err)
	}
}
