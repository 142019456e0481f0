package clickhouse

import (
	"context"
	"iter"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// Params are the values of a query's {name:Type} placeholders. The server binds them, so they are never read as SQL.
type Params map[string]any

func (p Params) named() []any {
	args := make([]any, 0, len(p))
	for name, value := range p {
		args = append(args, ch.Named(name, value))
	}
	return args
}

// Select runs a query and fills dest, a pointer to a slice of structs whose `ch` tags name the columns.
func (db *DB) Select(ctx context.Context, dest any, query string, params Params) error {
	return db.failed("query", db.conn.Select(ctx, dest, query, params.named()...))
}

// each calls visit for every row of a query, as the rows arrive.
func (db *DB) each(ctx context.Context, query string, params Params, visit func(driver.Rows) error) error {
	// Without this, closing early would read the rest of the result.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	rows, err := db.conn.Query(ctx, query, params.named()...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			cancel()
			return err
		}
	}
	return rows.Err()
}

// list returns the only column of a query.
func (db *DB) list(ctx context.Context, query string, params Params) ([]string, error) {
	var values []string
	err := db.each(ctx, query, params, func(row driver.Rows) error {
		values = append(values, "")
		return row.Scan(&values[len(values)-1])
	})
	return values, err
}

func withSettings(ctx context.Context, settings ch.Settings) context.Context {
	return ch.Context(ctx, ch.WithSettings(settings))
}

// onCluster is the clause that sends a statement to every node, or nothing.
func (db *DB) onCluster() string {
	if db.cluster == "" {
		return ""
	}
	return "ON CLUSTER " + quoteName(db.cluster)
}

func quoteName(name string) string {
	return "`" + strings.NewReplacer(`\`, `\\`, "`", "\\`").Replace(name) + "`"
}

// Over HTTP a parameter may take 128 KiB, and escaping may make a name six times as long.
const (
	maxChunkItems = 250
	maxChunkBytes = 16 << 10
)

// chunks splits items into runs that each fit in a query's parameters.
func chunks[T any](items []T, size func(T) int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for rest := items; len(rest) > 0; {
			n, bytes := 0, 0
			for n < len(rest) && n < maxChunkItems && bytes < maxChunkBytes {
				bytes += size(rest[n])
				n++
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

func nameChunks(names []string) iter.Seq[[]string] {
	return chunks(names, func(name string) int { return len(name) })
}
