package database

import (
	"fmt"
	"slices"
	"strings"
)

// An Action is what a row does to a table.
type Action string

// The actions, by NiFi's names.
const (
	Insert       Action = "INSERT"
	InsertIgnore Action = "INSERT_IGNORE"
	Upsert       Action = "UPSERT"
	Update       Action = "UPDATE"
	Delete       Action = "DELETE"
)

// A Change is a statement that many rows go through. Its names are ready for SQL.
type Change struct {
	Action Action
	Table  string
	// Columns get a value. Keys find the row: for an Update or a Delete each takes
	// a further argument, and otherwise they are among the Columns.
	Columns, Keys []string
	// Nulls are further keys of a Delete, which have to be null.
	Nulls []string
}

func list(names []string, format, separator string) string {
	items := make([]string, len(names))
	for i, name := range names {
		items[i] = strings.ReplaceAll(format, "%", name)
	}
	return strings.Join(items, separator)
}

// Statement returns the SQL that makes a change with so many rows, which is one unless it inserts.
func (d *Dialect) Statement(c Change, rows int) (string, error) {
	switch c.Action {
	case Update:
		if d == clickHouse {
			return "ALTER TABLE " + c.Table + " UPDATE " + list(c.Columns, "% = ?", ", ") + " WHERE " + list(c.Keys, "% = ?", " AND "), nil
		}
		return "UPDATE " + c.Table + " SET " + list(c.Columns, "% = ?", ", ") + " WHERE " + list(c.Keys, "% = ?", " AND "), nil
	case Delete:
		conditions := slices.DeleteFunc([]string{list(c.Keys, "% = ?", " AND "), list(c.Nulls, "% IS NULL", " AND ")}, func(s string) bool { return s == "" })
		return "DELETE FROM " + c.Table + " WHERE " + strings.Join(conditions, " AND "), nil
	}
	names, row := strings.Join(c.Columns, ", "), "("+list(c.Columns, "?", ", ")+")"
	insert := "INSERT INTO " + c.Table + " (" + names + ") VALUES " + row + strings.Repeat(", "+row, rows-1)
	var changed []string
	if c.Action == Upsert {
		changed = slices.DeleteFunc(slices.Clone(c.Columns), func(name string) bool { return slices.Contains(c.Keys, name) })
	}
	switch {
	case c.Action == Insert:
		return insert, nil
	case d == clickHouse:
		return "", fmt.Errorf("ClickHouse has no %s; use INSERT with a ReplacingMergeTree", c.Action)
	case d == mySQL && len(changed) == 0:
		// INSERT IGNORE would also cut short the values that do not fit.
		return insert + " ON DUPLICATE KEY UPDATE " + list(c.Columns[:1], "% = %", ""), nil
	case d == mySQL:
		return insert + " ON DUPLICATE KEY UPDATE " + list(changed, "% = VALUES(%)", ", "), nil
	case d == postgres && c.Action == InsertIgnore && len(c.Keys) == 0:
		return insert + " ON CONFLICT DO NOTHING", nil
	case len(c.Keys) == 0:
		return "", fmt.Errorf("%s needs Update Keys or a primary key", c.Action)
	case d == postgres && len(changed) == 0:
		return insert + " ON CONFLICT (" + strings.Join(c.Keys, ", ") + ") DO NOTHING", nil
	case d == postgres:
		return insert + " ON CONFLICT (" + strings.Join(c.Keys, ", ") + ") DO UPDATE SET " + list(changed, "% = EXCLUDED.%", ", "), nil
	}
	hint, source, end := " WITH (HOLDLOCK)", "", ";"
	if d == oracle {
		hint, source, end = "", " FROM DUAL", ""
	}
	merge := "MERGE INTO " + c.Table + hint + " t USING (SELECT " + list(c.Columns, "? AS %", ", ") + source + ") n ON (" + list(c.Keys, "t.% = n.%", " AND ") + ")"
	if len(changed) > 0 {
		merge += " WHEN MATCHED THEN UPDATE SET " + list(changed, "t.% = n.%", ", ")
	}
	return merge + " WHEN NOT MATCHED THEN INSERT (" + names + ") VALUES (" + list(c.Columns, "n.%", ", ") + ")" + end, nil
}
