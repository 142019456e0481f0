package clickhouse

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// ResultWriter receives the result of [DB.Query] as it arrives.
type ResultWriter interface {
	// Columns is called once, before any row.
	Columns(names []string) error
	// Row is given one JSON value per column.
	Row(values []json.RawMessage) error
}

// Query runs someone's own SQL. The server refuses whatever would write,
// and table scans reads as if it were followed by FINAL.
func (db *DB) Query(ctx context.Context, sql string, out ResultWriter) error {
	return db.failed("query", db.query(ctx, strings.TrimRight(sql, "; \t\r\n"), out))
}

func (db *DB) query(ctx context.Context, sql string, out ResultWriter) error {
	ctx, err := db.readingOnly(ctx)
	if err != nil {
		return err
	}
	// The line break ends a trailing comment.
	subquery := "(" + sql + "\n)"
	names, err := db.describe(ctx, subquery)
	if _, refused := errors.AsType[*ch.Exception](err); refused {
		// It is SHOW, EXPLAIN or the like, or else the server will now say what is wrong in the user's own terms.
		return db.queryStatement(ctx, sql, out)
	}
	if err != nil {
		return err
	}
	if err := out.Columns(names); err != nil {
		return err
	}
	// The server knows how to print every type, and the driver cannot even read them all.
	return db.each(ctx, "SELECT formatRowNoNewline('JSONCompactEachRow', *) FROM "+subquery, nil, func(row driver.Rows) error {
		var line []byte
		if err := row.Scan(&line); err != nil {
			return err
		}
		var values []json.RawMessage
		if err := json.Unmarshal(bytes.ToValidUTF8(line, []byte("\ufffd")), &values); err != nil {
			return err
		}
		return out.Row(values)
	})
}

// readingOnly applies as many of the settings for [DB.Query] as the user may change.
func (db *DB) readingOnly(ctx context.Context) (context.Context, error) {
	var level uint8
	if err := db.conn.QueryRow(ctx, "SELECT toUInt8(getSetting('readonly'))").Scan(&level); err != nil {
		return nil, err
	}
	settings := ch.Settings{
		"final":                   1,
		"date_time_output_format": "iso",

		"output_format_json_quote_64bit_integers":   0,
		"output_format_json_quote_denormals":        1,
		"output_format_json_escape_forward_slashes": 0,
	}
	switch level {
	case 0:
		settings["readonly"] = 1
	case 1:
		return ctx, nil
	}
	return withSettings(ctx, settings), nil
}

func (db *DB) describe(ctx context.Context, subquery string) ([]string, error) {
	var names []string
	err := db.each(ctx, "DESCRIBE "+subquery, nil, func(row driver.Rows) error {
		values, err := scanAny(row)
		if err == nil {
			names = append(names, fmt.Sprint(values[0]))
		}
		return err
	})
	return names, err
}

// queryStatement runs what cannot be a subquery.
func (db *DB) queryStatement(ctx context.Context, sql string, out ResultWriter) error {
	rows, err := db.conn.Query(ctx, sql)
	if err != nil {
		return err
	}
	defer rows.Close()
	if err := out.Columns(rows.Columns()); err != nil {
		return err
	}
	for rows.Next() {
		values, err := scanAny(rows)
		if err != nil {
			return err
		}
		encoded := make([]json.RawMessage, len(values))
		for i, value := range values {
			if encoded[i], err = json.Marshal(value); err != nil {
				return err
			}
		}
		if err := out.Row(encoded); err != nil {
			return err
		}
	}
	return rows.Err()
}

func scanAny(row driver.Rows) ([]any, error) {
	types := row.ColumnTypes()
	values := make([]any, len(types))
	for i, t := range types {
		values[i] = reflect.New(t.ScanType()).Interface()
	}
	if err := row.Scan(values...); err != nil {
		return nil, err
	}
	for i, pointer := range values {
		values[i] = reflect.ValueOf(pointer).Elem().Interface()
	}
	return values, nil
}
