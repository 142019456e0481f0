CREATE TABLE IF NOT EXISTS scans ${on_cluster} (
    workspace       LowCardinality(String) COMMENT 'The root module or environment that was scanned',
    scan_id         String                 COMMENT 'Names one version of one stored object',
    observed_at     DateTime64(3, 'UTC')   COMMENT 'When the infrastructure was looked at',
    object          String                 COMMENT 'The key of the raw object in the store',
    labels          Map(String, String)    COMMENT 'From the upload, the key pattern and the rules',
    modified_at     DateTime64(3, 'UTC')   COMMENT 'When the object was stored. Retention counts from here',
    revision        UInt64                 COMMENT 'Processing time in nanoseconds. The highest row of a scan wins',
    rules_hash      LowCardinality(String) COMMENT 'Identifies the rules that were applied',
    baseline_id     String                 COMMENT 'The scan_id of the baseline that a snapshot was compared with',
    expect_every    UInt32                 COMMENT 'Seconds that may pass between scans before the workspace is stale',
    kind            LowCardinality(String) COMMENT 'plan, snapshot, baseline or unknown',
    format          LowCardinality(String) COMMENT 'plan, report, failure, state, topology, arm, resource-graph or aspire',
    tool_version    LowCardinality(String) COMMENT 'The version of the tool that wrote the object',
    status          LowCardinality(String) COMMENT 'clean, drifted, errored, rejected, no_baseline or baseline',
    reason          String                 COMMENT 'Why the scan is errored or rejected, and what to do about it',
    warnings        Array(String)          COMMENT 'What was repaired or skipped on the way in',
    coverage        LowCardinality(String) COMMENT 'How much was looked at: full, out_of_band, partial or none',
    resources       UInt32                 COMMENT 'Managed resources that were looked at',
    added           UInt32                 COMMENT 'Resources that the next apply would create',
    changed         UInt32                 COMMENT 'Resources that the next apply would update',
    destroyed       UInt32                 COMMENT 'Resources that the next apply would delete',
    drift_added     UInt32                 COMMENT 'Resources created outside Terraform',
    drift_changed   UInt32                 COMMENT 'Resources updated outside Terraform',
    drift_destroyed UInt32                 COMMENT 'Resources deleted outside Terraform',
    unmasked        Bool                   COMMENT 'Whether some change came with no sensitivity marks',

    `modules.name`               Array(String) COMMENT 'The name of each module call in the root module',
    `modules.source`             Array(String) COMMENT 'Its source, with credentials scrubbed',
    `modules.version_constraint` Array(String) COMMENT 'The versions that it accepts',

    `findings.key`              Array(String)                 COMMENT 'Identifies the resource across the scans of a workspace',
    `findings.address`          Array(String)                 COMMENT 'The address of the resource',
    `findings.deposed`          Array(String)                 COMMENT 'The deposed key, for an object left by a failed replacement',
    `findings.previous_address` Array(String)                 COMMENT 'Where the resource is being moved from',
    `findings.type`             Array(LowCardinality(String)) COMMENT 'The resource type',
    `findings.provider`         Array(LowCardinality(String)) COMMENT 'The provider',
    `findings.module`           Array(String)                 COMMENT 'The address of the module, or empty in the root',
    `findings.resource_id`      Array(String)                 COMMENT 'The ARN or id',
    `findings.class`            Array(LowCardinality(String)) COMMENT 'phantom, orphan, divergent or miswired',
    `findings.cause`            Array(LowCardinality(String)) COMMENT 'out_of_band, unapplied or unknown',
    `findings.actions`          Array(Array(String))          COMMENT 'What the next apply would do',
    `findings.severity`         Array(LowCardinality(String)) COMMENT 'info, low, medium, high or critical',
    `findings.severity_rule`    Array(LowCardinality(String)) COMMENT 'The rule that set the severity',
    `findings.suppressed_by`    Array(LowCardinality(String)) COMMENT 'The rule that makes the finding not count, or empty',
    `findings.attrs`            Array(Array(Tuple(
        path String, recorded Nullable(String), actual Nullable(String), desired Nullable(String),
        flags Array(String), suppressed_by String)))          COMMENT 'Changed leaves, with their values in the state, as deployed and in the code',
    `findings.omitted_attrs`    Array(UInt32)                 COMMENT 'Changed leaves that did not fit in attrs',

    -- ClickHouse keeps this in step with inserts, merges, deletions and expiry, so telling which
    -- workspaces changed reads a row per workspace and part, and not every scan.
    PROJECTION checksums (
        SELECT workspace, sum(cityHash64(scan_id, observed_at, revision)) GROUP BY workspace)
)
ENGINE = ${replicated}ReplacingMergeTree(${replica}revision)
PARTITION BY toYYYYMM(observed_at)
ORDER BY (workspace, observed_at, scan_id)
SETTINGS index_granularity = 256,
    deduplicate_merge_projection_mode = 'rebuild', lightweight_mutation_projection_mode = 'rebuild',
    -- A row is on disk before its message is acknowledged.
    fsync_after_insert = 1, fsync_part_directory = 1,
    -- Merged parts are synced too, so their sources need not linger and a purge has seconds to wait.
    min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 1,
    cleanup_delay_period = 2, max_cleanup_delay_period = 4, cleanup_delay_period_random_add = 1
COMMENT 'One row per version of a stored object. Read it with FINAL, or through the views';

-- The views name each array that they join. Joining a Nested column whole builds a tuple for every element.
CREATE VIEW IF NOT EXISTS findings ${on_cluster} AS
SELECT workspace, scan_id, observed_at, labels, kind, format, coverage, key, address, deposed, previous_address, type,
       provider, module, resource_id, class, cause, actions, severity, severity_rule, suppressed_by, attrs,
       omitted_attrs
FROM scans FINAL
ARRAY JOIN findings.key AS key, findings.address AS address, findings.deposed AS deposed,
           findings.previous_address AS previous_address, findings.type AS type, findings.provider AS provider,
           findings.module AS module, findings.resource_id AS resource_id, findings.class AS class,
           findings.cause AS cause, findings.actions AS actions, findings.severity AS severity,
           findings.severity_rule AS severity_rule, findings.suppressed_by AS suppressed_by, findings.attrs AS attrs,
           findings.omitted_attrs AS omitted_attrs;

CREATE VIEW IF NOT EXISTS finding_attrs ${on_cluster} AS
SELECT workspace, scan_id, observed_at, labels, key, address, type, class, cause, severity,
       a.path AS path, a.recorded AS recorded, a.actual AS actual, a.desired AS desired, a.flags AS flags,
       if(a.suppressed_by != '', a.suppressed_by, toString(finding_rule)) AS suppressed_by
FROM (
    SELECT workspace, scan_id, observed_at, labels, key, address, type, class, cause, severity, finding_rule, attrs
    FROM scans FINAL
    ARRAY JOIN findings.key AS key, findings.address AS address, findings.type AS type, findings.class AS class,
               findings.cause AS cause, findings.severity AS severity, findings.suppressed_by AS finding_rule,
               findings.attrs AS attrs)
ARRAY JOIN attrs AS a;
