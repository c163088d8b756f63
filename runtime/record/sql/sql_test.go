package sql

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/sql/syntax"
)

// A fixture is a table that repeats its rows, and counts its readers.
type fixture struct {
	rows               []*record.Record
	count              int
	opened, open, read int
}

type fixtureReader struct {
	*fixture
	at int
}

func (f *fixture) tables() []Table {
	return []Table{{Name: "FLOWFILE", Open: func() (record.Reader, error) {
		f.opened++
		f.open++
		return &fixtureReader{fixture: f}, nil
	}}}
}

func (r *fixtureReader) Schema() *record.Schema { return r.rows[0].Schema() }
func (r *fixtureReader) Close()                 { r.open-- }
func (r *fixtureReader) Read() (*record.Record, error) {
	if r.at == r.count {
		return nil, io.EOF
	}
	r.at++
	r.read++
	return r.rows[(r.at-1)%len(r.rows)], nil
}

func people(count int) *fixture {
	schema := record.StringSchema("id", "name", "city", "age", "score", "price")
	for i, typ := range map[int]*record.Type{0: record.Of(record.Int), 3: record.Of(record.Int), 4: record.Of(record.Double), 5: record.DecimalOf(4, 2)} {
		schema.Fields[i].Type = typ
	}
	f := &fixture{count: count}
	for _, line := range []string{"1,Ada,Paris,36,1.5,10.10", "2,bob,Rome,25,2.25,0.20", "3,Cy,Paris,,,", "4,Dee,,25,4.0,3.00"} {
		r := record.New(schema)
		for i, cell := range strings.Split(line, ",") {
			if cell != "" {
				v, _ := record.ParseText(cell, schema.Fields[i].Type, nil)
				r.SetAt(i, v)
			}
		}
		f.rows = append(f.rows, r)
	}
	return f
}

// job gathers the names and then each row. Every value must fit its column's type.
func job(t testing.TB, statement string, lines *[]string) Job {
	query, err := syntax.Parse(statement)
	if err != nil {
		t.Fatalf("%s: %v", statement, err)
	}
	return Job{Query: query, Start: func(schema *record.Schema) (func(*record.Record) error, error) {
		if lines == nil {
			return func(*record.Record) error { return nil }, nil
		}
		*lines = append(*lines, strings.Join(schema.Names(), ","))
		return func(r *record.Record) error {
			var cells []string
			for i, v := range r.Values() {
				typed, err := record.Coerce(v, schema.Fields[i].Type, nil)
				if err != nil || !typed.Equal(v) {
					t.Errorf("%s: %v is not of type %s", statement, v, schema.Fields[i].Type)
				}
				cells = append(cells, v.String())
			}
			*lines = append(*lines, strings.Join(cells, ","))
			return nil
		}, nil
	}}
}

func answer(t *testing.T, statement string) ([]string, error) {
	var lines []string
	f := people(4)
	j := job(t, statement, &lines)
	err := Run(t.Context(), f.tables(), j)
	if problem := Check(j.Query, "FLOWFILE"); err == nil && problem != nil || f.open != 0 {
		t.Errorf("%s: Check gives %v, and %d readers are left open", statement, problem, f.open)
	}
	return lines, err
}

func TestAnswersAreCalcites(t *testing.T) {
	data, err := os.ReadFile("testdata/calcite.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, pair := range strings.Split(strings.TrimSpace(string(data)), "\n\n")[1:] {
		statement, want, _ := strings.Cut(pair, "\n")
		lines, err := answer(t, statement)
		if got := strings.Join(lines, " | "); (err != nil) != (want == "ERROR") || err == nil && got != want {
			t.Errorf("%s\n got %s, %v\nwant %s", statement, got, err, want)
		}
	}
}

func TestAnswersThatKeepData(t *testing.T) {
	for statement, want := range map[string]string{
		`SELECT 2147483647 + id, price * 3, price / 3, 1 - price, -price FROM FLOWFILE LIMIT 1`:                          "2147483648,30.30,3.366666666666667,-9.10,-10.10",
		`SELECT SUM(price), AVG(price), CAST(MIN(price) AS VARCHAR) FROM FLOWFILE`:                                       "13.30,4.433333333333333,0.20",
		`SELECT CAST('5.678' AS DECIMAL), CAST('5.678' AS DECIMAL(5, 2)), CAST('a' AS CHAR(3)) || '.'`:                   "5.678,5.67,a  .",
		`SELECT CASE WHEN age > 30 THEN 'old' ELSE 'younger' END, CASE age WHEN 25, 26 THEN 1 END FROM FLOWFILE`:         "old,null | younger,1 | younger,null | younger,1",
		`SELECT COALESCE(age, -1), NULLIF(age, 25) FROM FLOWFILE WHERE id > '1' AND id IN ('2', '3')`:                    "25,null | -1,null",
		`SELECT '10' > 9, '1.5' * 2, 'a' || 1, 7 % 4, DATE '2024-03-01' - 1, DATE '2024-01-01' + 2 * INTERVAL '1' MONTH`: "true,3.0,a1,3,2024-02-29,2024-03-01",
		`SELECT b.name FROM FLOWFILE a, FLOWFILE b WHERE CAST(a.id AS VARCHAR) = b.id + 2 AND b.id > 1`:                  "bob",
		`SELECT city, RANK() OVER (ORDER BY COUNT(*) DESC) FROM FLOWFILE GROUP BY city ORDER BY 2, 1 LIMIT 2`:            "Paris,1 | Rome,2",
		`SELECT STDDEV_POP(score), VAR_SAMP(age) FROM FLOWFILE WHERE id < 3`:                                             "0.375,60.5",
	} {
		if lines, err := answer(t, statement); err != nil || strings.Join(lines[1:], " | ") != want {
			t.Errorf("%s\n got %q, %v\nwant %s", statement, lines, err, want)
		}
	}
}

func TestALongSumOfDoublesStaysExact(t *testing.T) {
	var lines []string
	if err := Run(t.Context(), people(40_000).tables(), job(t, `SELECT SUM(CAST(price AS DOUBLE)) FROM FLOWFILE`, &lines)); err != nil || lines[1] != "133000.0" {
		t.Errorf("got %v, %v", lines, err)
	}
}

func TestLimitTakesTheStartOfTheWholeOrder(t *testing.T) {
	for _, order := range []string{"id DESC", "score, name", "city NULLS FIRST, price DESC"} {
		var all, first []string
		statement := `SELECT n FROM (SELECT *, ROW_NUMBER() OVER () n FROM FLOWFILE) ORDER BY ` + order
		err := Run(t.Context(), people(3000).tables(), job(t, statement, &all), job(t, statement+" LIMIT 20 OFFSET 800", &first))
		if err != nil || !slices.Equal(first[1:], all[801:821]) {
			t.Errorf("%s: got %v, %v", order, first, err)
		}
	}
}

func TestFaultsNameTheirCause(t *testing.T) {
	for statement, want := range map[string]string{
		`SELECT naem FROM FLOWFILE`:                        `no column "naem"`,
		`SELECT id FROM FLOWFILE a, FLOWFILE b`:            "more than one column",
		`SELECT 1 FROM other`:                              "select from FLOWFILE",
		`SELECT 1 FROM FLOWFILE WHERE name > 1`:            `cannot compare the string "Ada"`,
		`SELECT 1 FROM FLOWFILE WHERE COUNT(*) > 1`:        "COUNT is an aggregate",
		`SELECT 9223372036854775807 + id FROM FLOWFILE`:    "does not fit a BIGINT",
		`SELECT CAST(price AS DECIMAL(2,1)) FROM FLOWFILE`: "10.10 does not fit",
		`SELECT (SELECT id FROM FLOWFILE)`:                 "more than one row",
		`SELECT YEAR(name) FROM FLOWFILE`:                  "is not a timestamp",
		`SELECT SOUNDEX(name) FROM FLOWFILE`:               "the function SOUNDEX is not supported",
	} {
		if _, err := answer(t, statement); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", statement, err, want)
		}
	}
}

func TestOnePassServesAllAndStopsEarly(t *testing.T) {
	var first, count []string
	f := people(1000)
	err := Run(t.Context(), f.tables(), job(t, `SELECT id FROM FLOWFILE LIMIT 1`, &first), job(t, `SELECT COUNT(*) n FROM FLOWFILE`, &count))
	if err != nil || f.opened != 1 || !slices.Equal(append(first, count...), []string{"id", "1", "n", "1000"}) {
		t.Errorf("got %v and %v in %d passes, %v", first, count, f.opened, err)
	}
	f = people(1000)
	if err := Run(t.Context(), f.tables(), job(t, `SELECT id FROM FLOWFILE LIMIT 2`, nil)); err != nil || f.read != 2 {
		t.Errorf("read %d rows, %v", f.read, err)
	}
}

func TestFilterAndProjectionDoNotAllocate(t *testing.T) {
	const rows = 20_000
	j := job(t, `SELECT id + 1, SUBSTRING(name, 2) || '!', CASE WHEN score > 1.5 THEN city END FROM FLOWFILE
		WHERE age BETWEEN 20 AND 40 AND city IN ('Paris', 'Rome') AND name LIKE '%d%' OR id IN (2, 3)`, nil)
	tables := people(rows).tables()
	if n := testing.AllocsPerRun(1, func() { _ = Run(t.Context(), tables, j) }); n > rows/20 {
		t.Errorf("%v allocations for %d rows", n, rows)
	}
}

func TestHeldRowsAreLimited(t *testing.T) {
	for statement, fits := range map[string]bool{
		`SELECT * FROM FLOWFILE ORDER BY id`:                       false,
		`SELECT ROW_NUMBER() OVER () FROM FLOWFILE`:                false,
		`SELECT 1 FROM FLOWFILE a JOIN FLOWFILE b ON a.id = -b.id`: false,
		`SELECT * FROM FLOWFILE ORDER BY id DESC LIMIT 10`:         true,
		`SELECT city, MAX(name) FROM FLOWFILE GROUP BY city`:       true,
	} {
		err := (&run{ctx: t.Context(), limit: 1 << 20}).execute(people(20_000).tables(), []Job{job(t, statement, nil)})
		if (err == nil) != fits || err != nil && !strings.Contains(err.Error(), "at most 1 MB") {
			t.Errorf("%s: %v", statement, err)
		}
	}
}

func TestRunEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Run(ctx, people(-1).tables(), job(t, `SELECT * FROM FLOWFILE`, nil)); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func FuzzRun(f *testing.F) {
	data, _ := os.ReadFile("testdata/calcite.txt")
	for line := range strings.Lines(string(data)) {
		if strings.HasPrefix(line, "SELECT") {
			f.Add(line)
		}
	}
	f.Fuzz(func(t *testing.T, statement string) {
		if query, err := syntax.Parse(statement); err == nil {
			table := people(4)
			_ = Check(query, "FLOWFILE")
			if _ = Run(t.Context(), table.tables(), job(t, statement, nil)); table.open != 0 {
				t.Errorf("%d readers are left open", table.open)
			}
		}
	})
}
