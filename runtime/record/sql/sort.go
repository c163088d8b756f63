package sql

import (
	"cmp"
	"slices"

	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/sql/syntax"
)

// sortable reads a key's digits once, rather than in every comparison.
func sortable(key evaluator) evaluator {
	return func(row row) value {
		switch v := key(row); {
		case isBinary(v.Kind()):
			return record.DoubleValue(v.Float64())
		case v.Kind().IsInteger() && v.Kind() <= record.Long:
			return record.LongValue(v.Int64())
		default:
			return v
		}
	}
}

// A sortKey orders rows by one of their values.
type sortKey struct {
	at                     int
	descending, nullsFirst bool
}

// newSortKey takes nulls as the greatest values, unless the statement says where they go.
func newSortKey(at int, o *syntax.Ordering) sortKey {
	return sortKey{at, o.Descending, o.Nulls == "FIRST" || o.Nulls == "" && o.Descending}
}

func compareRows(keys []sortKey, a, b row) int {
	for _, key := range keys {
		x, y := a[key.at], b[key.at]
		var order int
		switch {
		case x.IsNull() && y.IsNull():
		case x.IsNull() || y.IsNull():
			if order = 1; x.IsNull() == key.nullsFirst {
				order = -1
			}
		case key.descending:
			order = collate(y, x)
		default:
			order = collate(x, y)
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

// sortRows is stable. It sorts positions, which takes far fewer moves than
// [slices.SortStableFunc].
func sortRows(rows []row, keys []sortKey) []row {
	positions := make([]int32, len(rows))
	for i := range positions {
		positions[i] = int32(i)
	}
	// Most comparisons end at the first key, so a numeric one is laid out to stay in the cache.
	leading := leadingNumbers(rows, keys)
	slices.SortFunc(positions, func(a, b int32) int {
		if leading != nil && leading[a] != leading[b] {
			return cmp.Compare(leading[a], leading[b])
		}
		return cmp.Or(compareRows(keys, rows[a], rows[b]), int(a-b))
	})
	sorted := make([]row, len(rows))
	for i, position := range positions {
		sorted[i] = rows[position]
	}
	return sorted
}

// leadingNumbers returns floats that ascend with the first key, or nil if that is not always a number.
func leadingNumbers(rows []row, keys []sortKey) []float64 {
	if len(keys) == 0 {
		return nil
	}
	numbers := make([]float64, len(rows))
	for i, row := range rows {
		v := row[keys[0].at]
		if !v.Kind().IsNumber() || !v.IsFinite() {
			return nil
		}
		if numbers[i] = v.Float64(); keys[0].descending {
			numbers[i] = -numbers[i]
		}
	}
	return numbers
}

// sorted holds little more than the first limit rows.
func (r *run) sorted(rel relation, keys []sortKey, limit int) relation {
	const slack = 256
	return rel.then(func(next sink) sink {
		var rows []row
		var last row
		return sink{
			add: func(row row) bool {
				if last != nil && compareRows(keys, row, last) >= 0 {
					return true
				}
				if rows = append(rows, r.keep(row)); len(rows)/2-slack > limit {
					rows = sortRows(rows, keys)
					for _, dropped := range rows[limit:] {
						r.held -= sizeOf(dropped)
					}
					last, rows = rows[limit], slices.Delete(rows, limit, len(rows))
				}
				return true
			},
			end: func() { drain(sortRows(rows, keys), next) },
		}
	})
}
