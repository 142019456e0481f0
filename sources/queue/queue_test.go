package queue_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/goleak"

	"github.com/driftline-dev/driftline/internal/testkit"
	"github.com/driftline-dev/driftline/internal/testkit/natstest"
	"github.com/driftline-dev/driftline/pipeline"
	"github.com/driftline-dev/driftline/sources/events"
	"github.com/driftline-dev/driftline/sources/queue"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var ref = pipeline.Ref{Key: "prod eu/plan.*>.json", Version: "v1"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, server *natstest.Server, opts queue.Options) (*queue.Queue, jetstream.JetStream) {
	t.Helper()
	js := server.JetStream(t)
	q, err := queue.Open(t.Context(), js, opts)
	must(t, err)
	return q, js
}

func next(t *testing.T, q *queue.Queue, lane pipeline.Lane) (got pipeline.Delivery) {
	t.Helper()
	testkit.Eventually(t, "a delivery", func() error {
		if err := q.Receive(t.Context(), lane, 1, func(d pipeline.Delivery) { got = d }); got == nil {
			return errors.Join(errors.New("none"), err)
		}
		return nil
	})
	return got
}

func awaitLag(t *testing.T, q *queue.Queue, consumer string, want uint64) {
	t.Helper()
	testkit.Eventually(t, "the lag", func() error {
		if lag, err := q.Lag(t.Context()); err != nil || lag[consumer] != want {
			return errors.Join(fmt.Errorf("it is %v, want %d for %s", lag, want, consumer), err)
		}
		return nil
	})
}

func background(t *testing.T, run func(context.Context) error) {
	var running sync.WaitGroup
	running.Go(func() {
		if err := run(t.Context()); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(running.Wait)
}

func TestAPointerStaysUntilItIsAcknowledged(t *testing.T) {
	t.Parallel()
	q, js := open(t, natstest.Start(t), queue.Options{})
	_, err := js.Publish(t.Context(), "driftline.objects.live.x", []byte("not a pointer"))
	must(t, err)
	must(t, q.Publisher(pipeline.LaneBackfill).Publish(t.Context(), pipeline.Ref{Key: "w/replayed"}))
	must(t, q.Publish(t.Context(), ref))

	must(t, next(t, q, pipeline.LaneLive).Retry(time.Millisecond))
	again := next(t, q, pipeline.LaneLive)
	if again.Ref() != ref || again.Attempt() != 2 {
		t.Errorf("got %v, attempt %d", again.Ref(), again.Attempt())
	}
	awaitLag(t, q, "live", 1)
	must(t, again.Ack())
	awaitLag(t, q, "live", 0)
	awaitLag(t, q, "backfill", 1)
}

func TestAHeldPointerComesBackOnlyWhenItsWorkerDies(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	holder, connection := open(t, server, queue.Options{AckWait: 2 * time.Second})
	other, _ := open(t, server, queue.Options{})
	must(t, holder.Publish(t.Context(), ref))
	held := next(t, holder, pipeline.LaneLive)
	defer held.Ack() //nolint:errcheck // only stops its timer

	// An empty pull lasts more than twice the deadline.
	must(t, other.Receive(t.Context(), pipeline.LaneLive, 1, func(pipeline.Delivery) { t.Error("delivered while it was held") }))
	connection.Conn().Close()
	must(t, next(t, other, pipeline.LaneLive).Ack())
}

func TestTheSweepAddsNothingThatIsQueued(t *testing.T) {
	t.Parallel()
	q, _ := open(t, natstest.Start(t), queue.Options{})
	sweep := q.Publisher(pipeline.LaneSweep)
	must(t, q.Publish(t.Context(), ref))
	for range 3 {
		must(t, sweep.Publish(t.Context(), ref))
		must(t, sweep.Publish(t.Context(), pipeline.Ref{Key: "w/missed"}))
	}
	awaitLag(t, q, "sweep", 1)

	must(t, next(t, q, pipeline.LaneLive).Ack())
	testkit.Eventually(t, "a settled object to be queued again", func() error {
		must(t, sweep.Publish(t.Context(), ref))
		if lag, _ := q.Lag(t.Context()); lag["sweep"] != 2 {
			return fmt.Errorf("lag %v", lag)
		}
		return nil
	})
}

func TestWhatIsDeletedIsCreatedAgain(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	q, js := open(t, server, queue.Options{})
	must(t, q.Publish(t.Context(), pipeline.Ref{Key: "w/old"}))
	old := next(t, q, pipeline.LaneLive)
	for _, stream := range []string{queue.Stream, "KV_driftline-state", "KV_driftline-leases"} {
		must(t, js.DeleteStream(t.Context(), stream))
	}

	must(t, q.Publish(t.Context(), ref))
	fresh := next(t, q, pipeline.LaneLive)
	must(t, old.Ack())
	must(t, fresh.Retry(time.Millisecond))
	if again := next(t, q, pipeline.LaneLive); again.Ref() != ref || again.Retry(time.Millisecond) != nil {
		t.Errorf("after a late ack for the old stream, got %v", again.Ref())
	}

	must(t, js.DeleteConsumer(t.Context(), queue.Stream, "live"))
	must(t, next(t, q, pipeline.LaneLive).Ack())

	must(t, js.DeleteKeyValue(t.Context(), "driftline-state"))
	must(t, q.SetHistory(t.Context(), ref, pipeline.History{Tries: 2}))
	if history, err := q.History(t.Context(), ref); err != nil || history.Tries != 2 {
		t.Errorf("History = %+v, %v", history, err)
	}
}

func TestManyWorkersStartAtOnce(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	var starting sync.WaitGroup
	var inside, ran atomic.Int32
	for range 10 {
		js := server.JetStream(t)
		starting.Go(func() {
			q, err := queue.Open(t.Context(), js, queue.Options{Replicas: 1})
			if err == nil {
				err = q.Exclusive(t.Context(), "migrate", func(ctx context.Context) error {
					defer inside.Add(-1)
					if ran.Add(1); inside.Add(1) > 1 {
						return errors.New("two hold the lease")
					}
					return q.Publish(ctx, ref)
				})
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	if starting.Wait(); ran.Load() != 10 {
		t.Errorf("%d of 10 ran", ran.Load())
	}
}

func TestReplicasNeedACluster(t *testing.T) {
	t.Parallel()
	_, err := queue.Open(t.Context(), natstest.Start(t).JetStream(t), queue.Options{Replicas: 3})
	if err == nil || !strings.Contains(err.Error(), "replicas") {
		t.Errorf("Open = %v", err)
	}
}

func TestALostLeaseEndsItsJob(t *testing.T) {
	t.Parallel()
	q, js := open(t, natstest.Start(t), queue.Options{})
	err := q.Exclusive(t.Context(), "job", func(ctx context.Context) error {
		leases, err := js.KeyValue(ctx, "driftline-leases")
		must(t, err)
		must(t, leases.Delete(ctx, "job"))
		<-ctx.Done()
		return ctx.Err()
	})
	if err == nil || !strings.Contains(err.Error(), "lease was lost") {
		t.Errorf("Exclusive = %v", err)
	}
}

func TestAPeriodicJobRunsOnceAcrossWorkers(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	var runs atomic.Int32
	// turn has one worker look once whether the job is due.
	turn := func(result error) {
		q, _ := open(t, server, queue.Options{})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		must(t, q.Every(ctx, "sweep", time.Hour, func(context.Context) error { runs.Add(1); return result }))
	}
	awaitRuns := func(want int32, result error) {
		testkit.Eventually(t, "the job", func() error {
			if turn(result); runs.Load() != want {
				return fmt.Errorf("it ran %d times, want %d", runs.Load(), want)
			}
			return nil
		})
	}
	awaitRuns(1, errors.New("the store is down"))
	awaitRuns(2, nil)
	awaitRuns(2, nil)
	must(t, server.JetStream(t).DeleteStream(t.Context(), queue.Stream))
	awaitRuns(3, nil)
}

func TestEventsBecomePointers(t *testing.T) {
	t.Parallel()
	q, js := open(t, natstest.Start(t), queue.Options{})
	background(t, func(ctx context.Context) error { return q.RelayEvents(ctx, events.NewDecoder("s3://plans").Decode) })
	const event = `{"Records":[{"eventSource":"aws:s3","eventName":"ObjectCreated:Put","s3":{"bucket":{"name":%q},"object":{"key":"w/a+b"}}}]}`
	for _, message := range []string{"junk", fmt.Sprintf(event, "another"), fmt.Sprintf(event, "plans")} {
		_, err := js.Publish(t.Context(), queue.EventsSubject, []byte(message))
		must(t, err)
	}
	awaitLag(t, q, "events", 0)
	awaitLag(t, q, "live", 1)
	if d := next(t, q, pipeline.LaneLive); d.Ref().Key != "w/a b" || d.Ack() != nil {
		t.Errorf("got %v", d.Ref())
	}
}
