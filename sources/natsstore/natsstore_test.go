package natsstore_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/driftline-dev/driftline/internal/testkit/natstest"
	"github.com/driftline-dev/driftline/pipeline"
	"github.com/driftline-dev/driftline/sources/internal/storetest"
	"github.com/driftline-dev/driftline/sources/natsstore"
)

func open(t *testing.T, js jetstream.JetStream) (*natsstore.Store, jetstream.ObjectStore) {
	t.Helper()
	bucket := rand.Text()
	s, err := natsstore.Open(t.Context(), js, bucket, natsstore.Options{})
	if err != nil {
		t.Fatal(err)
	}
	library, err := js.ObjectStore(t.Context(), bucket)
	if err != nil {
		t.Fatal(err)
	}
	return s, library
}

func TestAcceptance(t *testing.T) {
	js := natstest.Start(t).JetStream(t)
	storetest.Run(t, func(t *testing.T) pipeline.Store {
		s, _ := open(t, js)
		return s
	})
}

func TestOtherClientsShareTheBucket(t *testing.T) {
	s, library := open(t, natstest.Start(t).JetStream(t))
	long := strings.Repeat("0123456789", 40_000)

	storetest.Create(t, s, "w/ours", long)
	if got, err := library.GetString(t.Context(), "w/ours"); err != nil || got != long {
		t.Errorf("the library read %d bytes, %v", len(got), err)
	}

	meta := jetstream.ObjectMeta{Name: "w/theirs", Headers: nats.Header{"Driftline-Partial": {"true"}}}
	info, err := library.Put(t.Context(), meta, strings.NewReader(long))
	if err != nil {
		t.Fatal(err)
	}
	if object, got := storetest.Read(t, s, pipeline.Ref{Key: "w/theirs"}); got != long || object.Metadata[pipeline.MetaPartial] != "true" {
		t.Errorf("read %d bytes with %v", len(got), object.Metadata)
	}

	if _, err := library.AddLink(t.Context(), "w/link", info); err != nil {
		t.Fatal(err)
	}
	storetest.WantGone(t, s, pipeline.Ref{Key: "w/link"})
	storetest.WantKeys(t, s, "", "w/ours", "w/theirs")
}

func TestAnObjectDeletedMidReadIsAnErrorNotAShortFile(t *testing.T) {
	s, _ := open(t, natstest.Start(t).JetStream(t))
	ref := storetest.Create(t, s, "w/a", "{}").Ref
	body, _, err := s.Open(t.Context(), ref)
	if err != nil {
		t.Fatal(err)
	}
	if err := s.Delete(t.Context(), ref); err != nil {
		t.Fatal(err)
	}
	if content, err := io.ReadAll(body); err == nil {
		t.Errorf("read %q with no error", content)
	}
}

func TestListingSpansPages(t *testing.T) {
	s, _ := open(t, natstest.Start(t).JetStream(t))
	var keys []string
	for i := range 1010 {
		keys = append(keys, storetest.Create(t, s, fmt.Sprint("w/", i), "").Key)
	}
	storetest.WantKeys(t, s, "", keys...)
}
