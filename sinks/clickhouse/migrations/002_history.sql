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
    -- A view reads every array that it joins, asked for or not, so these are all kept narrow.
    episodes Nested(
        series LowCardinality(String), key LowCardinality(String), address LowCardinality(String), type LowCardinality(String),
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
SELECT workspace, labels, series, key, address, type, class, cause, severity, opened, last_seen, resolved,
       intDiv(toUnixTimestamp64Milli(resolved) - toUnixTimestamp64Milli(opened), 1000) AS duration,
       sightings, recurrences
FROM history FINAL
ARRAY JOIN episodes.series AS series, episodes.key AS key, episodes.address AS address, episodes.type AS type,
           episodes.class AS class, episodes.cause AS cause, episodes.severity AS severity, episodes.opened AS opened,
           episodes.last_seen AS last_seen, episodes.resolved AS resolved, episodes.sightings AS sightings,
           episodes.recurrences AS recurrences;

CREATE VIEW IF NOT EXISTS open_findings ${on_cluster} AS
SELECT workspace, labels, series, key, address, deposed, previous_address, type, provider, module, resource_id, class,
       cause, actions, severity, severity_rule, attrs, omitted_attrs, first_seen, last_seen, scan_id, sightings,
       recurrences
FROM history FINAL
ARRAY JOIN unresolved.series AS series, unresolved.key AS key, unresolved.address AS address,
           unresolved.deposed AS deposed, unresolved.previous_address AS previous_address, unresolved.type AS type,
           unresolved.provider AS provider, unresolved.module AS module, unresolved.resource_id AS resource_id,
           unresolved.class AS class, unresolved.cause AS cause, unresolved.actions AS actions,
           unresolved.severity AS severity, unresolved.severity_rule AS severity_rule, unresolved.attrs AS attrs,
           unresolved.omitted_attrs AS omitted_attrs, unresolved.first_seen AS first_seen,
           unresolved.last_seen AS last_seen, unresolved.scan_id AS scan_id, unresolved.sightings AS sightings,
           unresolved.recurrences AS recurrences;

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
