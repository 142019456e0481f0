-- Episodes computed at query time, for workspaces that have only plans and no moves.
CREATE VIEW plain_episodes AS
SELECT workspace, key, address, run[1].1 AS opened, nullIf(run[-1].2, toDateTime64(0, 3, 'UTC')) AS resolved,
       dateDiff('second', opened, resolved) AS duration, length(run) AS sightings
FROM (
    SELECT workspace, finding.1 AS key, any(finding.2) AS address,
           arraySort(groupArray((observed_at, if(finding.3, next_look, next_full)))) AS seen,
           -- An episode ends where a scan that could have seen it comes before the next sighting.
           arraySplit((s, ends) -> ends != toDateTime64(0, 3, 'UTC') AND ends < s.1, seen, arrayShiftRight(seen.2, 1)) AS runs
    FROM (
        SELECT workspace, observed_at,
               minIf(observed_at, coverage = 'full') OVER later AS next_full,
               minIf(observed_at, coverage IN ('full', 'out_of_band')) OVER later AS next_look,
               arrayFilter((f, rule) -> rule = '',
                   arrayZip(findings.key, findings.address,
                            arrayMap((cause, actions) -> cause = 'out_of_band' AND empty(actions), findings.cause, findings.actions)),
                   findings.suppressed_by) AS counted
        FROM scans FINAL
        WINDOW later AS (PARTITION BY workspace ORDER BY observed_at DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING))
    ARRAY JOIN counted AS finding
    GROUP BY workspace, key)
ARRAY JOIN runs AS run
