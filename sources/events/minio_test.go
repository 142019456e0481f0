package events_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/driftline-dev/driftline/internal/testkit"
	"github.com/driftline-dev/driftline/internal/testkit/natstest"
	"github.com/driftline-dev/driftline/internal/testkit/s3test"
	"github.com/driftline-dev/driftline/sources/events"
	"github.com/driftline-dev/driftline/sources/internal/storetest"
	"github.com/driftline-dev/driftline/sources/queue"
	"github.com/driftline-dev/driftline/sources/s3store"
)

func TestMinIOsOwnEventNamesTheVersionThatWasWritten(t *testing.T) {
	nats := natstest.Start(t)
	js := nats.JetStream(t)
	_, err := queue.Open(t.Context(), js, queue.Options{})
	testkit.Check(t, err)
	minio := s3test.Start(t,
		"MINIO_NOTIFY_NATS_ENABLE_DRIFTLINE=on",
		"MINIO_NOTIFY_NATS_ADDRESS_DRIFTLINE="+strings.TrimPrefix(nats.URL, "nats://"),
		"MINIO_NOTIFY_NATS_SUBJECT_DRIFTLINE="+queue.EventsSubject,
		"MINIO_NOTIFY_NATS_JETSTREAM_DRIFTLINE=on")
	client, bucket := minio.Client(), minio.Bucket(t)
	_, err = client.PutBucketVersioning(t.Context(), &s3.PutBucketVersioningInput{
		Bucket: &bucket, VersioningConfiguration: &types.VersioningConfiguration{Status: types.BucketVersioningStatusEnabled},
	})
	testkit.Check(t, err)
	testkit.Eventually(t, "MinIO's target", func() error {
		_, err := client.PutBucketNotificationConfiguration(t.Context(), &s3.PutBucketNotificationConfigurationInput{
			Bucket: &bucket, NotificationConfiguration: &types.NotificationConfiguration{QueueConfigurations: []types.QueueConfiguration{
				{QueueArn: new("arn:minio:sqs::DRIFTLINE:nats"), Events: []types.Event{types.EventS3ObjectCreated}},
			}},
		})
		return err
	})
	address := "s3://" + bucket + "/my plans"
	store, err := s3store.New(client, address)
	testkit.Check(t, err)

	created := storetest.Create(t, store, "prod eu/run+1 %2F=é.json", "{}")
	stream, err := js.Stream(t.Context(), queue.Stream)
	testkit.Check(t, err)
	testkit.Eventually(t, "the event", func() error {
		event, err := stream.GetLastMsgForSubject(t.Context(), queue.EventsSubject)
		if err != nil {
			return err
		}
		if refs, err := events.NewDecoder(address).Decode(event.Data); err != nil || len(refs) != 1 || refs[0] != created.Ref || created.Version == "" {
			t.Errorf("the event names %v, %v; want %v", refs, err, created.Ref)
		}
		return nil
	})
}
