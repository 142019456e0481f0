package clickhouse

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"
)

// A migration's number is its place in this folder. Workers run them side by side with no
// lock, and run one again after a crash, so every statement must be harmless when repeated.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

const createLedger = `
CREATE TABLE IF NOT EXISTS schema_migrations ${on_cluster} (
    version    UInt32          COMMENT 'The number of a migration that has been applied',
    applied_at DateTime('UTC') COMMENT 'When it was last applied'
)
ENGINE = ${replicated}ReplacingMergeTree(${replica}applied_at)
ORDER BY version`

// ErrNewerSchema means that a later release of Driftline has migrated the database. A retry cannot help.
var ErrNewerSchema = errors.New("the database was migrated by a newer release of Driftline; upgrade this program")

// Migrate creates the database if it is missing and brings its tables and views
// up to date. Any number of processes may call it at once.
func (db *DB) Migrate(ctx context.Context) error {
	return db.failed("migrate", db.migrate(ctx))
}

func (db *DB) migrate(ctx context.Context) error {
	files, err := fs.Glob(migrationFiles, "migrations/*.sql")
	if err != nil {
		return err
	}
	if err := db.ensureDatabase(ctx); err != nil {
		return err
	}
	applied, err := db.schemaVersion(ctx)
	if hasCode(err, codeUnknownTable) {
		err = db.conn.Exec(ctx, db.expand(createLedger))
	}
	if err != nil {
		return err
	}
	if applied > len(files) {
		return fmt.Errorf("%w (its schema is version %d, and this release knows %d)", ErrNewerSchema, applied, len(files))
	}
	for version := applied + 1; version <= len(files); version++ {
		if err := db.apply(ctx, version, files[version-1]); err != nil {
			return fmt.Errorf("%s: %w", files[version-1], err)
		}
	}
	return nil
}

func (db *DB) schemaVersion(ctx context.Context) (int, error) {
	var version uint32
	err := db.conn.QueryRow(ctx, "SELECT max(version) FROM schema_migrations").Scan(&version)
	return int(version), err
}

func (db *DB) ensureDatabase(ctx context.Context) error {
	name := quoteName(db.config.Auth.Database)
	return db.withServer(func(server ch.Conn) error {
		// One that exists is left alone, since its user may have no right to create databases.
		var exists uint8
		if err := server.QueryRow(ctx, "EXISTS DATABASE "+name).Scan(&exists); err != nil || exists == 1 {
			return err
		}
		return server.Exec(ctx, "CREATE DATABASE IF NOT EXISTS "+name+" "+db.onCluster())
	})
}

func (db *DB) apply(ctx context.Context, version int, file string) error {
	script, err := migrationFiles.ReadFile(file)
	if err != nil {
		return err
	}
	for _, statement := range statements(string(script)) {
		if err := db.conn.Exec(ctx, db.expand(statement)); err != nil {
			return err
		}
	}
	return db.conn.Exec(db.inserting(ctx), fmt.Sprintf("INSERT INTO schema_migrations SELECT %d, now()", version))
}

// statements splits a script at each semicolon that ends a line.
func statements(script string) []string {
	return strings.Split(strings.TrimSuffix(script, ";\n"), ";\n")
}

// expand fills in the parts of a statement that differ on a cluster.
func (db *DB) expand(statement string) string {
	var replicated, replica string
	if db.cluster != "" {
		// The path leaves out the shard: history needs all of a workspace's scans on one node.
		replicated, replica = "Replicated", "'/clickhouse/driftline/{database}/{table}', '{shard}-{replica}', "
	}
	return strings.NewReplacer("${on_cluster}", db.onCluster(), "${replicated}", replicated, "${replica}", replica).Replace(statement)
}
