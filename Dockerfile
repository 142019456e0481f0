FROM --platform=$BUILDPLATFORM golang:1.26.6-alpine3.23 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
# The tag leaves out the loader of the embedded ClickHouse, which would need a C library.
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -tags static -trimpath -ldflags=-s -o /out/ ./cmd/...

# The binaries need only the certificates. Compose's health check uses wget, and the chart's scan jobs use cp.
FROM alpine:3.23.3
COPY --from=build /out/ /usr/local/bin/
USER 65532:65532
EXPOSE 8080
CMD ["worker"]
