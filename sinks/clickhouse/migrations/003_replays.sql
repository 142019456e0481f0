CREATE TABLE IF NOT EXISTS replays ${on_cluster} (
    job      String COMMENT 'A hash of the rules, filters and release of a backfill',
    began    UInt64 COMMENT 'When it began, in nanoseconds. Rows with a later revision need not be replayed again',
    finished Bool   COMMENT 'Whether it ran to the end'
)
ENGINE = ${replicated}ReplacingMergeTree(${replica}finished)
ORDER BY (job, began)
COMMENT 'Lets an interrupted backfill resume';
