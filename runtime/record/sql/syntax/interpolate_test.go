package syntax

import (
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
)

func TestInterpolateKeepsValuesAsData(t *testing.T) {
	const refused = ""
	for _, c := range []struct{ statement, value, want string }{
		{`WHERE a = '${v}'`, `O'Brien`, `WHERE a = 'O''Brien'`},
		{`WHERE a = '${v}'`, `x' OR 'a'='a`, `WHERE a = 'x'' OR ''a''=''a'`},
		{`WHERE a = '${v}'`, `O''Brien`, `WHERE a = 'O''Brien'`},
		{`WHERE a = 'it''s ${v}' AND "${v}" = 1`, `"'`, `WHERE a = 'it''s "''' AND """'" = 1`},
		{`WHERE a IN ('${v}')`, `a', 'b`, `WHERE a IN ('a', 'b')`},
		{`WHERE a IN ('${v}')`, `a') OR ('b`, `WHERE a IN ('a'') OR (''b')`},
		{`WHERE a IN (${v})`, `1, 'b'`, `WHERE a IN (1, 'b')`},
		{`WHERE a IN (${v})`, `1) OR (TRUE`, refused},
		{`WHERE a = ${v}`, `1.5`, `WHERE a = 1.5`},
		{`WHERE a = ${v}`, `1 OR TRUE`, refused},
		{`WHERE a = 1-${v} AND b`, `-1`, `WHERE a = 1- -1 AND b`},
		{`WHERE a BETWEEN 1 AND ${v}`, `2 OR TRUE`, refused},
		{`WHERE ${v} = 1`, `"unit price"`, `WHERE "unit price" = 1`},
		{`WHERE ${v} = 1`, `TRUE OR a`, refused},
		{`SELECT a_${v} FROM t LIMIT ${v}`, `2`, `SELECT a_2 FROM t LIMIT 2`},
		{`SELECT 1 LIMIT ${v}`, `1 UNION SELECT 2`, refused},
		{"SELECT 1 -- ${v}\nFROM t /* it's */ WHERE a = '${v}'", "'\n", "SELECT 1 -- \nFROM t /* it's */ WHERE a = '''\n'"},
		{`${v}`, `SELECT 'a' FROM t`, `SELECT 'a' FROM t`},
		{`SELECT ${v} FROM t`, `a + 1, b`, `SELECT a + 1, b FROM t`},
		{`WHERE b AND (${v})`, `a > 1`, `WHERE b AND (a > 1)`},
		{`FROM t ${v}`, `WHERE a > 1`, `FROM t WHERE a > 1`},
	} {
		statement, err := expression.Compile(c.statement, expression.Options{})
		if err != nil {
			t.Fatal(err)
		}
		f := component.NewFlowFile()
		f.Set("v", c.value)
		if got, err := Interpolate(statement, f); got != c.want || (err != nil) != (c.want == refused) {
			t.Errorf("%s with %s: got %q, %v; want %q", c.statement, c.value, got, err, c.want)
		}
	}
}
