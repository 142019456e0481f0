package queue_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/driftline-dev/driftline/internal/testkit"
	"github.com/driftline-dev/driftline/internal/testkit/natstest"
	"github.com/driftline-dev/driftline/sources/queue"
)

// electing drops the first message in silence, as a cluster between leaders does.
type electing struct {
	jetstream.JetStream
	dropped atomic.Bool
}

func (e *electing) PublishMsg(ctx context.Context, msg *nats.Msg, opts ...jetstream.PublishOpt) (*jetstream.PubAck, error) {
	if e.dropped.Swap(true) {
		return e.JetStream.PublishMsg(ctx, msg, opts...)
	}
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestAnUnansweredRequestIsRepeatedBeforeItsCallersDeadline(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	defer cancel()
	q, err := queue.Open(ctx, &electing{JetStream: natstest.Start(t).JetStream(t)}, queue.Options{})
	must(t, err)
	must(t, q.Publish(ctx, ref))
	awaitLag(t, q, "live", 1)
}
