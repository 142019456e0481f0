// Package otlptest runs an OTLP collector on loopback that keeps what it is sent.
package otlptest

import (
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	metricsapi "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	traceapi "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	metrics "go.opentelemetry.io/proto/otlp/metrics/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
)

// Collector receives traces and metrics.
type Collector struct {
	// HTTP and GRPC are values for OTEL_EXPORTER_OTLP_ENDPOINT.
	HTTP, GRPC string

	mu      sync.Mutex
	spans   []*trace.Span
	metrics map[string]*metrics.Metric
	text    strings.Builder
}

// Start runs a collector until the test ends.
func Start(t testing.TB) *Collector {
	t.Helper()
	c := &Collector{metrics: map[string]*metrics.Metric{}}
	traces, meters := traceService{c: c}, metricsService{c: c}

	mux := http.NewServeMux()
	mux.Handle("POST /v1/traces", overHTTP(traces.Export))
	mux.Handle("POST /v1/metrics", overHTTP(meters.Export))
	web := httptest.NewServer(mux)
	t.Cleanup(web.Close)

	port, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	rpc := grpc.NewServer()
	traceapi.RegisterTraceServiceServer(rpc, traces)
	metricsapi.RegisterMetricsServiceServer(rpc, meters)
	go func() { _ = rpc.Serve(port) }()
	t.Cleanup(rpc.Stop)

	c.HTTP, c.GRPC = web.URL, "http://"+port.Addr().String()
	return c
}

// Spans returns every span so far.
func (c *Collector) Spans() []*trace.Span {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.spans)
}

// Metrics returns the latest report of each metric, by name.
func (c *Collector) Metrics() map[string]*metrics.Metric {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.metrics)
}

// Text returns every field of every request, to be searched.
func (c *Collector) Text() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.text.String()
}

func overHTTP[Request, Response any, P interface {
	*Request
	proto.Message
}](export func(context.Context, P) (Response, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := P(new(Request))
		body, err := io.ReadAll(r.Body)
		if err == nil {
			err = proto.Unmarshal(body, request)
		}
		if err == nil {
			_, err = export(r.Context(), request)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	})
}

type traceService struct {
	traceapi.UnimplementedTraceServiceServer
	c *Collector
}

func (s traceService) Export(_ context.Context, request *traceapi.ExportTraceServiceRequest) (*traceapi.ExportTraceServiceResponse, error) {
	s.c.mu.Lock()
	defer s.c.mu.Unlock()
	s.c.text.WriteString(prototext.Format(request))
	for _, resource := range request.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			s.c.spans = append(s.c.spans, scope.GetSpans()...)
		}
	}
	return &traceapi.ExportTraceServiceResponse{}, nil
}

type metricsService struct {
	metricsapi.UnimplementedMetricsServiceServer
	c *Collector
}

func (s metricsService) Export(_ context.Context, request *metricsapi.ExportMetricsServiceRequest) (*metricsapi.ExportMetricsServiceResponse, error) {
	s.c.mu.Lock()
	defer s.c.mu.Unlock()
	s.c.text.WriteString(prototext.Format(request))
	for _, resource := range request.GetResourceMetrics() {
		for _, scope := range resource.GetScopeMetrics() {
			for _, metric := range scope.GetMetrics() {
				s.c.metrics[metric.GetName()] = metric
			}
		}
	}
	return &metricsapi.ExportMetricsServiceResponse{}, nil
}
