// Package bench holds the benchmarks that span packages, each beside its peers:
//
//	go test -run '^$' -bench . -cpu 1 ./bench
package bench
