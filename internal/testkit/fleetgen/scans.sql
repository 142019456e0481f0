INSERT INTO scans (
    workspace, scan_id, observed_at, object, labels, modified_at, revision, rules_hash, expect_every,
    kind, format, tool_version, status, reason, coverage, resources, drift_changed,
    `modules.name`, `modules.source`, `modules.version_constraint`,
    `findings.key`, `findings.address`, `findings.type`, `findings.provider`, `findings.class`, `findings.cause`,
    `findings.actions`, `findings.severity`, `findings.suppressed_by`, `findings.attrs`)
WITH
    number % $workspaces AS w,
    $first_day + intDiv(number, $workspaces) AS day,
    ['prod', 'staging', 'dev'][w % 3 + 1] AS env,
    concat('team-', toString(w % 40)) AS team,
    concat(env, '/', team, '/stack-', toString(w)) AS name,
    toDateTime64(toDate(now(), 'UTC') - ($days - 1 - day), 3, 'UTC') AS at,
    cityHash64(w, day) % 50 AS luck,
    -- Each of 40 resources is drifted for a quarter of its spells, which last 3 to 12 days.
    arrayFilter(r -> luck != 0 AND cityHash64(w, r, intDiv(day + w + r, 3 + r % 10)) % 4 = 0, range(40)) AS drifted,
    arrayMap(r -> ['aws_instance', 'aws_s3_bucket', 'aws_iam_role', 'aws_security_group', 'aws_autoscaling_group'][r % 5 + 1], drifted) AS types,
    arrayMap((r, type) -> concat('module.app.', type, '.r', toString(r)), drifted, types) AS addresses
SELECT
    name, lower(hex(sipHash128(w, day))), at, concat(name, '/', toString(day), '.json'), map('env', env, 'team', team),
    at, toUnixTimestamp64Nano(at), 'generated', 172800,
    'plan', 'plan', '1.11.0', multiIf(luck = 0, 'errored', empty(drifted), 'clean', 'drifted'),
    if(luck = 0, 'the provider could not log in', ''),
    multiIf(luck = 0, 'none', luck = 1, 'partial', luck < 5, 'out_of_band', 'full'), 80, length(drifted),
    ['app'], ['example/app/aws'], [concat('~> ', toString(w % 4 + 1), '.0')],
    arrayMap(address -> lower(hex(substring(SHA256(concat(address, '\0')), 1, 8))), addresses), addresses, types,
    arrayMap(r -> 'registry.terraform.io/hashicorp/aws', drifted),
    arrayMap(r -> 'divergent', drifted),
    arrayMap(r -> if(r % 4 = 0, 'unapplied', 'out_of_band'), drifted),
    arrayMap(r -> if(r % 2 = 0, ['update'], []), drifted),
    arrayMap(r -> multiIf(r = 7, 'critical', r % 6 = 0, 'high', r % 3 = 0, 'low', 'medium'), drifted),
    arrayMap(r -> if(r = 39, 'null-vs-empty', ''), drifted),
    arrayMap(r -> [(
        ['instance_type', 'tags.owner', 'policy', 'ingress[0].cidr_blocks[0]', 'desired_capacity'][r % 5 + 1],
        '1', toString(if(r % 5 = 4, day % 9 + 2, 2)), '1', emptyArrayString(), '')], drifted)
FROM numbers($workspaces * $step)
SETTINGS max_block_size = 8192
