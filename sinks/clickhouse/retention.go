package clickhouse

import (
	"context"
	"fmt"
	"time"
)

// Retention returns how long a scan is kept after its modified_at. Zero means for ever.
func (db *DB) Retention(ctx context.Context) (time.Duration, error) {
	var seconds int64
	err := db.conn.QueryRow(ctx, `
		SELECT toInt64OrZero(extract(engine_full, 'TTL .*?modified_at.*? \\+ (\\d+)'))
		FROM system.tables WHERE database = currentDatabase() AND name = 'scans'`).Scan(&seconds)
	return time.Duration(seconds) * time.Second, db.failed("read the retention", err)
}

// SetRetention makes ClickHouse drop each scan, in the background, once its modified_at is older than keep.
// Zero keeps scans for ever. History follows at the next check of a [Refresher].
// Setting what is already set does nothing.
func (db *DB) SetRetention(ctx context.Context, keep time.Duration) error {
	if keep != 0 && keep < time.Second {
		return fmt.Errorf("clickhouse: a retention of %s is too short: give at least 1s, or 0 for none", keep)
	}
	keep = keep.Truncate(time.Second)
	if current, err := db.Retention(ctx); err != nil || current == keep {
		return err
	}
	command := "REMOVE TTL"
	if keep > 0 {
		// A TTL is a 32-bit DateTime. Unbounded, a long retention would wrap around into the past.
		command = fmt.Sprintf("MODIFY TTL toDateTime(least(greatest(toUnixTimestamp64Second(modified_at) + %d, 1), 4294967295), 'UTC')",
			keep/time.Second)
	}
	err := db.conn.Exec(ctx, "ALTER TABLE scans "+command)
	if err != nil {
		// Another worker may have just done the same.
		if current, readErr := db.Retention(ctx); readErr == nil && current == keep {
			return nil
		}
	}
	return db.failed("set the retention", err)
}
