package e2e

import (
	"bytes"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/prototext"

	"github.com/driftline-dev/driftline/internal/testkit"
	"github.com/driftline-dev/driftline/internal/testkit/chtest"
	"github.com/driftline-dev/driftline/internal/testkit/natstest"
	"github.com/driftline-dev/driftline/internal/testkit/otlptest"
)

// lineage names a span's ancestors and then itself.
func lineage(spans []*trace.Span, span *trace.Span) string {
	for _, parent := range spans {
		if bytes.Equal(parent.GetSpanId(), span.GetParentSpanId()) && bytes.Equal(parent.GetTraceId(), span.GetTraceId()) {
			return lineage(spans, parent) + " > " + span.GetName()
		}
	}
	return span.GetName()
}

func TestOneTraceFromUploadToInsert(t *testing.T) {
	collector := otlptest.Start(t)
	worker := openDoor(t, []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.HTTP, "OTEL_EXPORTER_OTLP_HEADERS=api-key=CANARY-header"},
		"--store=nats://plans", "--nats", natstest.Start(t).URL, "--clickhouse", chtest.New(t).DSN, "--log-format=json")
	broken := filepath.Join(t.TempDir(), "broken.json")
	testkit.Check(t, os.WriteFile(broken, []byte(`{"format_version":"1.2","variables":{"password":CANARY-broken`), 0o600))
	if said := worker.submit(t, planWithSecrets(t), broken); !strings.Contains(said, "drifted") || !strings.Contains(said, "rejected") || strings.Contains(said, "aws_") {
		t.Errorf("want both verdicts and no finding in:\n%s", said)
	}
	worker.expectDiscretion(t)

	spans := collector.Spans()
	classified := slices.IndexFunc(spans, func(span *trace.Span) bool { return span.GetName() == "classify" })
	if classified < 0 {
		t.Fatalf("none of %d spans is classify", len(spans))
	}
	id := spans[classified].GetTraceId()
	var lineages []string
	var links []*trace.Span_Link
	for _, span := range spans {
		if bytes.Equal(span.GetTraceId(), id) {
			lineages, links = append(lineages, lineage(spans, span)), append(links, span.GetLinks()...)
		}
	}
	for _, step := range []string{"parse", "redact", "bound", "match", "classify", "insert"} {
		if want := "POST /api/v1/scans > publish > process > " + step; !slices.Contains(lineages, want) {
			t.Errorf("the trace lacks %q; it has %q", want, lineages)
		}
	}
	if len(links) == 0 || !slices.ContainsFunc(spans, func(span *trace.Span) bool {
		return span.GetName() == "insert batch" && bytes.Equal(span.GetSpanId(), links[0].GetSpanId())
	}) {
		t.Error("the trace does not link to its batch")
	}
	if !strings.Contains(worker.Output(), `"trace_id":"`+hex.EncodeToString(id)) {
		t.Error("no log line has the trace's id")
	}

	metrics := collector.Metrics()
	for _, name := range []string{"driftline.objects", "driftline.read", "driftline.stage.duration", "driftline.rejections", "driftline.batch.size", "http.server.request.duration"} {
		if metrics[name] == nil {
			t.Errorf("the metric %s was not exported", name)
		}
	}
	for name, metric := range metrics {
		if strings.Contains(prototext.Format(metric), "prod/db") {
			t.Errorf("the metric %s names a workspace", name)
		}
	}
	if strings.Contains(collector.Text(), "CANARY") {
		t.Error("a secret reached the collector")
	}
}
