package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	metricnoop "go.opentelemetry.io/otel/metric/noop"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	tracenoop "go.opentelemetry.io/otel/trace/noop"

	"github.com/driftline-dev/driftline/drift"
	"github.com/driftline-dev/driftline/pipeline"
)

func TestOneTraceAndTheMetricsTellOfAnUpload(t *testing.T) {
	spans, reader := tracetest.NewSpanRecorder(), metric.NewManualReader()
	otel.SetTracerProvider(trace.NewTracerProvider(trace.WithSpanProcessor(spans)))
	otel.SetMeterProvider(metric.NewMeterProvider(metric.WithReader(reader)))
	defer otel.SetTracerProvider(tracenoop.NewTracerProvider())
	defer otel.SetMeterProvider(metricnoop.NewMeterProvider())

	r := newRig(t)
	stopObserving, err := r.queue.ObserveLag()
	must(t, err)
	stop := r.start(r.worker(pipeline.ProcessorOptions{}))
	ctx, upload := otel.Tracer("test").Start(t.Context(), "upload")
	must(t, r.queue.Publish(ctx, r.put("w/plan", sample(t, "aws-marked-secrets.tofu.json"), pipeline.Metadata{}).Ref))
	r.publish(r.put("w/junk", []byte("CANARY"), pipeline.Metadata{}), pipeline.Object{Ref: pipeline.Ref{Key: "w/deleted"}})
	r.settle(statuses{drift.StatusDrifted: 1, drift.StatusRejected: 1})
	stop()

	inTrace := map[string]bool{}
	for _, span := range spans.Ended() {
		inTrace[span.Name()] = inTrace[span.Name()] || span.SpanContext().TraceID() == upload.SpanContext().TraceID()
	}
	for _, name := range []string{"publish", "process", "parse", "redact", "bound", "match", "classify", "insert"} {
		if !inTrace[name] {
			t.Errorf("the upload's trace has no span %s", name)
		}
	}

	var collected metricdata.ResourceMetrics
	must(t, reader.Collect(t.Context(), &collected))
	must(t, stopObserving())
	got := series(collected)
	for name, want := range map[string]int64{
		"driftline.objects{status=drifted}": 1, "driftline.rejections{cause=content}": 1, "driftline.drops{reason=deleted}": 1,
		"driftline.retries{cause=write}": 0, "driftline.queue.lag{lane=live}": 0, "driftline.batch.size{}": 2,
	} {
		if value, ok := got[name]; !ok || value != want {
			t.Errorf("%s = %d, want %d, in %v", name, value, want, got)
		}
	}
	if all := fmt.Sprint(tracetest.SpanStubsFromReadOnlySpans(spans.Ended()), got, logs.String()); strings.Contains(all, "CANARY") {
		t.Errorf("content reached the telemetry: %s", all)
	}
}

// series gives each counter's and gauge's value, and each histogram's sum.
func series(collected metricdata.ResourceMetrics) map[string]int64 {
	values := map[string]int64{}
	for _, scope := range collected.ScopeMetrics {
		for _, m := range scope.Metrics {
			set := func(labels attribute.Set, value int64) {
				values[m.Name+"{"+labels.Encoded(attribute.DefaultEncoder())+"}"] = value
			}
			var points []metricdata.DataPoint[int64]
			switch data := m.Data.(type) {
			case metricdata.Sum[int64]:
				points = data.DataPoints
			case metricdata.Gauge[int64]:
				points = data.DataPoints
			case metricdata.Histogram[float64]:
				for _, point := range data.DataPoints {
					set(point.Attributes, int64(point.Sum))
				}
			}
			for _, point := range points {
				set(point.Attributes, point.Value)
			}
		}
	}
	return values
}
