package syntax

import (
	"errors"
	"strings"
	"testing"
)

var statements = []string{
	`select * from flowfile;`,
	`SELECT o.*, "a ""b""" AS c, d e, value, date, -x.y[1].z FROM original o LEFT OUTER JOIN e USING (id), f NATURAL JOIN g`,
	`SELECT CAST(a AS DECIMAL(10, 2)), CAST(a AS DOUBLE PRECISION), TRIM(BOTH ' ' FROM a), TRIM(a), SUBSTRING(a FROM 1 FOR 2), POSITION('a' IN b) FROM t`,
	`SELECT EXTRACT(YEAR FROM d), FLOOR(d TO DAY), DATE '2020-01-01' + INTERVAL '1' DAY, CURRENT_DATE, LEFT(a, 1), position, trim FROM t`,
	`WITH w (a) AS (SELECT 1) SELECT COUNT(*) FILTER (WHERE a > 1), COUNT(DISTINCT a) FROM w GROUP BY a HAVING NOT a IS NOT NULL ORDER BY 1 DESC NULLS LAST LIMIT 1 OFFSET 2`,
	`SELECT SUM(a) OVER (PARTITION BY b ORDER BY c ROWS BETWEEN 1 PRECEDING AND CURRENT ROW), RANK() OVER w FROM t WINDOW w AS (ORDER BY a)`,
	`(SELECT a FROM t) UNION ALL SELECT (SELECT MAX(a) FROM t) FROM (SELECT * FROM t) WHERE a NOT IN (SELECT b FROM u) AND EXISTS (SELECT 1) FETCH FIRST 3 ROWS ONLY`,
	"SELECT CASE a WHEN 1, 2 THEN 'x' END, CASE WHEN (a) NOT BETWEEN 1 AND 2 OR a NOT LIKE 'x' ESCAPE '!' THEN .5e1 ELSE 2 END -- note\n/* more */ FROM t",
	"SELECT " + strings.Repeat("(f(", 90) + "1" + strings.Repeat("))", 90),
}

func TestParseReadsCalcite(t *testing.T) {
	for _, text := range statements {
		if _, err := Parse(text); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestParseNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		`SELECT a FROM`:                           "ends too soon",
		"SELECT a\nFROM t WHERE a = 'x":           "line 2, column 18",
		`SELECT a b c FROM t`:                     `"c" is out of place`,
		`SELECT order FROM t`:                     "ORDER is out of place",
		`DELETE FROM t`:                           `"DELETE" is out of place`,
		`SELECT 1; SELECT 2`:                      "SELECT is out of place",
		`SELECT * FROM t, UNNEST(t.a)`:            "UNNEST, at line 1",
		`SELECT * FROM t QUALIFY a = 1`:           "QUALIFY, at line 1",
		`WITH RECURSIVE r AS (SELECT 1) SELECT 1`: "RECURSIVE, at line 1",
		"SELECT " + strings.Repeat("(", 300):      "nests more than",
		"SELECT " + strings.Repeat("(f(", 90):     "out of place",
	} {
		_, err := Parse(text)
		var unsupported *UnsupportedError
		if err == nil || !strings.Contains(err.Error(), want) || errors.As(err, &unsupported) != strings.Contains(want, ", at line") {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for b.Loop() {
		if _, err := Parse(`SELECT * FROM FLOWFILE WHERE amount > 200 AND country IN ('a', 'b')`); err != nil {
			b.Fatal(err)
		}
	}
}
