package database

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"unicode"

	"millrace.dev/millrace/runtime/component"
	db "millrace.dev/millrace/runtime/services/database"
)

const (
	translateNames      = "Translate Field Names"
	translationStrategy = "Column Name Translation Strategy"
	translationPattern  = "Column Name Translation Pattern"
	unmatchedField      = "Unmatched Field Behavior"
	unmatchedColumn     = "Unmatched Column Behavior"
)

// matchingProperties say how fields find their columns. The old keys start with prefix.
func matchingProperties(prefix string) []component.Property {
	return []component.Property{
		component.Flag(translateNames, "true", "Matches a field to a column in any letter case, and without what the strategy removes.", prefix+"translate-field-names"),
		{
			Name: translationStrategy, Default: "REMOVE_UNDERSCORE", DependsOn: component.When(translateNames, "true"),
			Description: "What is left out of names when they are compared.",
			Choices: []component.Choice{
				{Value: "REMOVE_UNDERSCORE", Aliases: []string{"Remove Underscore"}}, {Value: "REMOVE_SPACE", Aliases: []string{"Remove Space"}},
				{Value: "REMOVE_UNDERSCORE_AND_SPACE", Aliases: []string{"Remove Underscores and Spaces"}},
				{Value: "REMOVE_ALL_SPECIAL_CHAR", Aliases: []string{"Remove Regular Expression Characters"}}, {Value: "PATTERN", Aliases: []string{"Regular Expression"}},
			},
		},
		{
			Name: translationPattern, Required: true, Validate: component.RegularExpression, DependsOn: component.When(translationStrategy, "PATTERN"),
			Description: "Matches what is left out of names.",
		},
	}
}

var unmatchedProperties = []component.Property{{
	Name: unmatchedField, Aliases: []string{"put-db-record-unmatched-field-behavior"}, Default: "Ignore Unmatched Fields",
	Choices:     []component.Choice{{Value: "Ignore Unmatched Fields"}, {Value: "Fail on Unmatched Fields", Aliases: []string{"Fail"}}},
	Description: "What to do about a field that has no column.",
}, {
	Name: unmatchedColumn, Aliases: []string{"put-db-record-unmatched-column-behavior"}, Default: "Fail on Unmatched Columns",
	Choices:     component.OneOf("Ignore Unmatched Columns", "Warn on Unmatched Columns", "Fail on Unmatched Columns"),
	Description: "What to do about a column that needs a value and has no field.",
}}

// A matcher finds the columns of fields.
type matcher struct {
	normal func(string) string
	log    *slog.Logger
	// onField and onColumn start with Ignore, Warn or Fail.
	onField, onColumn string
}

func newMatcher(c *component.Config, strategy string) matcher {
	m := matcher{log: c.Log, normal: func(name string) string { return name }}
	removes := map[string]func(rune) bool{
		"REMOVE_UNDERSCORE":           func(r rune) bool { return r == '_' },
		"REMOVE_SPACE":                func(r rune) bool { return r == ' ' },
		"REMOVE_UNDERSCORE_AND_SPACE": func(r rune) bool { return r == '_' || r == ' ' },
		"REMOVE_ALL_SPECIAL_CHAR":     func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) },
	}[strategy]
	switch {
	case !c.Bool(translateNames):
	case removes != nil:
		m.normal = func(name string) string { return strings.ToUpper(strings.Join(strings.FieldsFunc(name, removes), "")) }
	default:
		pattern := component.Parsed(c, translationPattern, component.ParseRegex)
		m.normal = func(name string) string {
			if rest, err := pattern.ReplaceAll(name, ""); err == nil {
				name = rest
			}
			return strings.ToUpper(name)
		}
	}
	return m
}

func (m matcher) strict(c *component.Config) matcher {
	m.onField, m.onColumn = c.Text(unmatchedField), c.Text(unmatchedColumn)
	return m
}

// columns returns the position in t of each name's column, or -1. An exact match goes before any other.
func (m matcher) columns(t *db.Table, names []string) []int {
	exact, normal := make(map[string]int, len(t.Columns)), make(map[string]int, len(t.Columns))
	for i, column := range slices.Backward(t.Columns) {
		exact[column.Name], normal[m.normal(column.Name)] = i+1, i+1
	}
	found := make([]int, len(names))
	for i, name := range names {
		found[i] = cmp.Or(exact[name], normal[m.normal(name)]) - 1
	}
	return found
}

// covers returns a check that a table has a column for each name. One that lacks any may be out of date.
func (m matcher) covers(names []string) func(*db.Table) bool {
	return func(t *db.Table) bool { return !slices.Contains(m.columns(t, names), -1) }
}

// A binding gives one argument of a statement.
type binding struct {
	field  int
	column db.Column
}

// plan returns the change that fields make to t, and its arguments in order. keyList
// names the columns that find a row, in place of the usual ones. quote makes a column's name into SQL.
func (m matcher) plan(t *db.Table, action db.Action, fields []string, keyList string, quote func(string) string) (db.Change, []binding, error) {
	change := db.Change{Action: action, Table: t.SQL}
	found := m.columns(t, fields)
	var all []binding
	for i, at := range found {
		switch {
		case at < 0 && strings.HasPrefix(m.onField, "Fail"):
			return change, nil, fmt.Errorf("the table %s has no column for the field %.80q", t.SQL, fields[i])
		case at >= 0 && slices.Index(found, at) < i:
			return change, nil, fmt.Errorf("the fields %.80q and %.80q both match the column %q", fields[slices.Index(found, at)], fields[i], t.Columns[at].Name)
		case at >= 0:
			all = append(all, binding{i, t.Columns[at]})
		}
	}
	if all == nil {
		return change, nil, fmt.Errorf("none of the fields %.200q matches a column of %s", strings.Join(fields, ", "), t.SQL)
	}
	keys, err := m.keys(t, action, found, keyList)
	if err != nil {
		return change, nil, err
	}
	selects := action == db.Update || action == db.Delete
	var where []binding
	for _, at := range keys {
		change.Keys = append(change.Keys, quote(t.Columns[at].Name))
		if field := slices.Index(found, at); selects && field < 0 {
			return change, nil, fmt.Errorf("there is no field for the key column %q", t.Columns[at].Name)
		} else if selects {
			where = append(where, binding{field, t.Columns[at]})
		}
	}
	all = slices.DeleteFunc(all, func(b binding) bool { return action == db.Delete || selects && slices.Contains(where, b) })
	for _, b := range all {
		change.Columns = append(change.Columns, quote(b.column.Name))
	}
	switch {
	case action == db.Update && keys == nil:
		return change, nil, fmt.Errorf("the table %s has no primary key; set Update Keys", t.SQL)
	case action == db.Update && len(all) == 0:
		return change, nil, fmt.Errorf("there is nothing to update in %s: every field is a key", t.SQL)
	case !selects:
		err = m.checkRequired(t, found)
	}
	return change, append(all, where...), err
}

// keys returns the positions of the columns that find a row.
func (m matcher) keys(t *db.Table, action db.Action, found []int, keyList string) (keys []int, err error) {
	names := component.SplitList(keyList)
	if action == db.Insert {
		return nil, nil
	}
	for i := range names {
		names[i] = db.Unquote(names[i])
	}
	for i, at := range m.columns(t, names) {
		if at < 0 {
			at = slices.IndexFunc(t.Columns, func(c db.Column) bool { return strings.EqualFold(c.Name, names[i]) })
		}
		if at < 0 {
			return nil, fmt.Errorf("the table %s lacks the key column %.80q", t.SQL, names[i])
		}
		keys = append(keys, at)
	}
	if len(names) == 0 {
		for at, column := range t.Columns {
			if action == db.Delete && slices.Contains(found, at) || action != db.Delete && column.Key {
				keys = append(keys, at)
			}
		}
	}
	return keys, nil
}

func (m matcher) checkRequired(t *db.Table, found []int) error {
	for at, column := range t.Columns {
		switch {
		case !column.Required || slices.Contains(found, at):
		case strings.HasPrefix(m.onColumn, "Fail"):
			return fmt.Errorf("there is no field for the column %q of %s, which needs a value", column.Name, t.SQL)
		case strings.HasPrefix(m.onColumn, "Warn"):
			m.log.Warn("There is no field for a column that needs a value", "table", t.SQL, "column", column.Name)
		}
	}
	return nil
}

// tableOf reads the three properties that name a table.
func tableOf(c *component.Config, catalogProperty string) setting[db.TableName] {
	catalog, schema, table := textOf(c, catalogProperty), textOf(c, "Schema Name"), textOf(c, "Table Name")
	return func(f *component.FlowFile) (name db.TableName, err error) {
		name = db.TableName{Catalog: get(catalog, f, &err), Schema: get(schema, f, &err), Table: get(table, f, &err)}
		return name, err
	}
}
