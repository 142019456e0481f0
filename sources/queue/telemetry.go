package queue

import (
	"context"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

const scope = "github.com/driftline-dev/driftline/sources/queue"

func tracer() trace.Tracer { return otel.Tracer(scope) }

func laneAttribute(lane string) attribute.KeyValue { return attribute.String("lane", lane) }

// traceHeader carries the W3C trace context only: baggage is a caller's text and might hold anything.
func traceHeader(ctx context.Context) nats.Header {
	carrier, header := propagation.MapCarrier{}, nats.Header{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	for name, value := range carrier {
		header.Set(name, value)
	}
	return header
}

func withTrace(ctx context.Context, header nats.Header) context.Context {
	carrier := propagation.MapCarrier{}
	for name := range header {
		carrier[strings.ToLower(name)] = header.Get(name)
	}
	return propagation.TraceContext{}.Extract(ctx, carrier)
}

func eventCounter() func(ctx context.Context, outcome string) {
	events, err := otel.Meter(scope).Int64Counter("driftline.events", metric.WithDescription("Upload events received on NATS, by outcome."))
	if err != nil {
		otel.Handle(err)
	}
	return func(ctx context.Context, outcome string) {
		events.Add(ctx, 1, metric.WithAttributes(attribute.String("outcome", outcome)))
	}
}

// ObserveLag reports [Queue.Lag] as the gauge driftline.queue.lag until stop is called.
func (q *Queue) ObserveLag() (stop func() error, err error) {
	meter := otel.Meter(scope)
	gauge, err := meter.Int64ObservableGauge("driftline.queue.lag", metric.WithDescription("Messages waiting or in a worker's hands, by lane."))
	if err != nil {
		return nil, err
	}
	registration, err := meter.RegisterCallback(func(ctx context.Context, observer metric.Observer) error {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		// While NATS is down the gauge is absent; an error would cost the other metrics their export.
		lag, _ := q.Lag(ctx)
		for lane, count := range lag {
			observer.ObserveInt64(gauge, int64(count), metric.WithAttributes(laneAttribute(lane)))
		}
		return nil
	}, gauge)
	if err != nil {
		return nil, err
	}
	return registration.Unregister, nil
}
