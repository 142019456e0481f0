CREATE TABLE IF NOT EXISTS history ${on_cluster} (
    workspace    String                         COMMENT 'One row holds all that is derived for a workspace, so it changes at once',
    version      UInt64                         COMMENT 'When the refresh began, in nanoseconds. The highest row wins',
    checksum     UInt64                         COMMENT 'Of the rows of scans that were read. Zero marks a workspace that is gone',
    scans        UInt32                         COMMENT 'How many scans it has, baselines aside',
    last_scan    Nullable(DateTime64(3, 'UTC')) COMMENT 'When the latest scan was observed',
    last_covered Nullable(DateTime64(3, 'UTC')) COMMENT 'When the latest full or out_of_band scan was observed',
    last_scan_id String                         COMMENT 'Of the latest scan',
    labels       Map(String, String)            COMMENT 'Of the latest scan',
    expect_every UInt32                         COMMENT 'Of the latest scan',
    format       LowCardinality(String)         COMMENT 'Of the latest scan',
    tool_version LowCardinality(String)         COMMENT 'Of the latest scan',
    status       LowCardinality(String)         COMMENT 'Of the latest scan',
    reason       String                         COMMENT 'Of the latest scan',
    coverage     LowCardinality(String)         COMMENT 'Of the latest scan',
    resources    UInt32                         COMMENT 'Of the latest scan',
    modules Nested(name String, source String, version_constraint String)
                                                COMMENT 'Of the latest plan that succeeded',
    episodes Nested(
        series LowCardinality(String), key String, address String, type LowCardinality(String),
        class LowCardinality(String), cause LowCardinality(String), severity LowCardinality(String),
        opened DateTime64(3, 'UTC'), last_seen DateTime64(3, 'UTC'), resolved Nullable(DateTime64(3, 'UTC')),
        sightings UInt32, recurrences UInt32)   COMMENT 'Every episode, open or resolved',
    unresolved Nested(
        series LowCardinality(String), scan_id String,
        first_seen DateTime64(3, 'UTC'), last_seen DateTime64(3, 'UTC'), sightings UInt32, recurrences UInt32,
        key String, address String, deposed String, previous_address String,
        type LowCardinality(String), provider LowCardinality(String), module String, resource_id String,
        class LowCardinality(String), cause LowCardinality(String), actions Array(String),
        severity LowCardinality(String), severity_rule LowCardinality(String), suppressed_by LowCardinality(String),
        attrs Array(Tuple(
            path String, recorded Nullable(String), actual Nullable(String), desired Nullable(String),
            flags Array(String), suppressed_by String)),
        omitted_attrs UInt32)                   COMMENT 'Open episodes, each with a copy of its latest finding'
)
ENGINE = ${replicated}ReplacingMergeTree(${replica}version)
ORDER BY workspace
SETTINGS index_granularity = 64,
    min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 1,
    cleanup_delay_period = 2, max_cleanup_delay_period = 4, cleanup_delay_period_random_add = 1
COMMENT 'Derived from scans and private to Driftline. Read workspaces, episodes and open_findings';

CREATE VIEW IF NOT EXISTS episodes ${on_cluster} AS
SELECT workspace, labels, e.series AS series, e.key AS key, e.address AS address, e.type AS type,
       e.class AS class, e.cause AS cause, e.severity AS severity,
       e.opened AS opened, e.last_seen AS last_seen, e.resolved AS resolved,
       intDiv(toUnixTimestamp64Milli(e.resolved) - toUnixTimestamp64Milli(e.opened), 1000) AS duration,
       e.sightings AS sightings, e.recurrences AS recurrences
FROM history FINAL
ARRAY JOIN episodes AS e;

CREATE VIEW IF NOT EXISTS open_findings ${on_cluster} AS
SELECT workspace, labels, u.series AS series, u.key AS key, u.address AS address, u.deposed AS deposed,
       u.previous_address AS previous_address, u.type AS type, u.provider AS provider, u.module AS module,
       u.resource_id AS resource_id, u.class AS class, u.cause AS cause, u.actions AS actions,
       u.severity AS severity, u.severity_rule AS severity_rule, u.attrs AS attrs, u.omitted_attrs AS omitted_attrs,
       u.first_seen AS first_seen, u.last_seen AS last_seen, u.scan_id AS scan_id,
       u.sightings AS sightings, u.recurrences AS recurrences
FROM history FINAL
ARRAY JOIN unresolved AS u;

CREATE VIEW IF NOT EXISTS workspaces ${on_cluster} AS
SELECT workspace, labels, last_scan, last_scan_id, status, reason, coverage, format, tool_version, resources, scans,
       length(unresolved.severity) AS open,
       countEqual(unresolved.severity, 'critical') AS open_critical,
       countEqual(unresolved.severity, 'high') AS open_high,
       countEqual(unresolved.severity, 'medium') AS open_medium,
       countEqual(unresolved.severity, 'low') AS open_low,
       countEqual(unresolved.severity, 'info') AS open_info,
       last_covered, expect_every,
       toBool(ifNull(dateDiff('second', last_covered, now64(3)) > expect_every, true)) AS stale,
       CAST(arrayZip(modules.name, modules.source, modules.version_constraint),
            'Array(Tuple(name String, source String, version_constraint String))') AS modules
FROM history FINAL
WHERE checksum != 0;
