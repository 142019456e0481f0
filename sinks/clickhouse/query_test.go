package clickhouse

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/driftline-dev/driftline/internal/testkit"
	"github.com/driftline-dev/driftline/sinks/internal/sinktest"
)

type transcript struct{ lines []string }

func (r *transcript) Columns(names []string) error {
	r.lines = append(r.lines, strings.Join(names, "|"))
	return nil
}

var errEnough = errors.New("enough")

func (r *transcript) Row(values []json.RawMessage) error {
	line, err := json.Marshal(values)
	if r.lines = append(r.lines, string(line)); len(r.lines) > 100 {
		return errEnough
	}
	return err
}

func TestQuery(t *testing.T) {
	f := newFixture(t)
	f.SQL(t, "SYSTEM STOP MERGES scans")
	f.write(sinktest.Sample(1))
	f.write(sinktest.Sample(1))
	for user, db := range map[string]*DB{"writer": f.DB, "http": f.overHTTP().DB, "reader": open(t, f.ReadOnlyDSN)} {
		t.Run(user, func(t *testing.T) {
			for sql, want := range map[string]string{
				"SELECT count() FROM scans;\n":                                "count() [1]",
				"SELECT revision AS r, observed_at AS t FROM scans":           `r|t [9223372036854775809,"2026-03-01T12:30:46.678Z"]`,
				"SELECT attrs[2] AS a FROM findings LIMIT 1 -- why?":          `a [{"path":"tags","recorded":null,"actual":"","desired":null,"flags":[],"suppressed_by":"null-vs-empty"}]`,
				"SELECT number AS n FROM numbers(3) ORDER BY n DESC":          "n [2] [1] [0]",
				"SELECT 1 AS a WHERE 0":                                       "a",
				"SELECT 1, 1, '{a:b} $1 ? @x' AS s":                           `1|1|s [1,1,"{a:b} $1 ? @x"]`,
				"SELECT NULL AS a, [] AS b, nan AS c, '\\xff' AS d":           `a|b|c|d [null,[],"nan","�"]`,
				"SELECT map(1, 2) AS a, toDecimal64(1.5, 2) AS b":             `a|b [{"1":2},1.5]`,
				"SELECT toInt256(-7) AS a, toIPv4('127.0.0.1') AS b":          `a|b [-7,"127.0.0.1"]`,
				"SELECT toUInt8(1)::Dynamic AS a, sumState(toUInt8(65)) AS b": `a|b [1,"A\u0000\u0000\u0000\u0000\u0000\u0000\u0000"]`,
				"SELECT 1 AS a UNION ALL SELECT 1":                            "a [1] [1]",
				"WITH x AS (SELECT 1 AS a) SELECT * FROM x, x AS y":           "a|y.a [1,1]",
				"SHOW TABLES LIKE 'finding%'":                                 `name ["finding_attrs"] ["findings"]`,
				"SELECT findings.class FROM scans":                            `findings.class [["divergent","orphan"]]`,
			} {
				var got transcript
				if err := db.Query(t.Context(), sql, &got); err != nil || strings.Join(got.lines, " ") != want {
					t.Errorf("%s\n got: %s, %v\nwant: %s", sql, strings.Join(got.lines, " "), err, want)
				}
			}
			for _, sql := range []string{"DESCRIBE scans", "EXPLAIN SELECT 1", "SHOW CREATE TABLE scans"} {
				var got transcript
				if err := db.Query(t.Context(), sql, &got); err != nil || len(got.lines) < 2 {
					t.Errorf("%s gave %q, %v", sql, got.lines, err)
				}
			}
			if err := db.Query(t.Context(), "SELECT * FROM system.numbers", new(transcript)); !errors.Is(err, errEnough) {
				t.Errorf("an endless result gave %v", err)
			}
			for _, sql := range []string{
				"DROP TABLE scans", "TRUNCATE TABLE scans", "INSERT INTO scans SELECT * FROM scans", "DELETE FROM scans WHERE 1",
				"ALTER TABLE scans DELETE WHERE 1 SETTINGS readonly = 0", "SELECT 1; DROP TABLE scans", "SELEC 1", "",
			} {
				if db.Query(t.Context(), sql, new(transcript)) == nil {
					t.Errorf("%q was accepted", sql)
				}
			}
			f.expect("SELECT count() FROM scans", "2")
		})
	}
	f.write(sinktest.Sample(2))
	testkit.Check(t, f.Ping(t.Context()))
}
