package sql

import "millrace.dev/millrace/runtime/record"

func addLogic(all map[string]function) {
	for name, v := range map[string]value{"NULL": null, "TRUE": record.BoolValue(true), "FALSE": record.BoolValue(false)} {
		all[name] = function{0, 0, func(call) expr { return literal(v) }}
	}
	all["AND"] = function{2, many, func(c call) expr { return connective(false, c.args) }}
	all["OR"] = function{2, many, func(c call) expr { return connective(true, c.args) }}
	all["NOT"] = function{1, 1, func(c call) expr {
		return truth(c.args[0]).mapped(record.Of(record.Boolean), func(v value) value { return record.BoolValue(!v.Bool()) })
	}}
	all["IS NULL"] = function{1, 1, func(c call) expr { return test(c.args[0], value.IsNull) }}
	all["IS TRUE"] = function{1, 1, func(c call) expr { return test(truth(c.args[0]), value.Bool) }}
	all["IS FALSE"] = function{1, 1, func(c call) expr {
		return test(truth(c.args[0]), func(v value) bool { return !v.IsNull() && !v.Bool() })
	}}
	all["CASE"] = function{3, many, func(c call) expr { return choose(c.args, truth) }}
	all["CASE OF"] = function{4, many, func(c call) expr {
		return choose(c.args[1:], func(list expr) expr {
			return expr{eval: func(row row) value {
				subject := c.args[0].eval(row)
				for _, v := range list.eval(row).Elements() {
					if !subject.IsNull() && !v.IsNull() && equal(subject, v) {
						return record.BoolValue(true)
					}
				}
				return record.BoolValue(false)
			}}
		})
	}}
	all["COALESCE"] = function{1, many, coalesce}
	all["NULLIF"] = function{2, 2, func(c call) expr {
		same := comparison("=", c.args[0], c.args[1])
		return choose([]expr{same, literal(null), c.args[0]}, truth)
	}}
	all["CAST"] = function{1, 3, cast}
}

func truth(e expr) expr { return converted(e, record.Of(record.Boolean)) }

func test(e expr, holds func(value) bool) expr {
	return expr{typ: record.Of(record.Boolean), eval: func(row row) value { return record.BoolValue(holds(e.eval(row))) }}
}

// connective is OR if true decides it, and AND if false does.
func connective(decisive bool, operands []expr) expr {
	evaluators := make([]evaluator, len(operands))
	for i, operand := range operands {
		evaluators[i] = truth(operand).eval
	}
	return expr{typ: record.Of(record.Boolean), eval: func(row row) value {
		result := record.BoolValue(!decisive)
		for _, eval := range evaluators {
			if v := eval(row); v.IsNull() {
				result = null
			} else if v.Bool() == decisive {
				return v
			}
		}
		return result
	}}
}

// choose takes each condition and its result in turn, and then the ELSE.
func choose(args []expr, condition func(expr) expr) expr {
	var conditions, results []expr
	for ; len(args) > 1; args = args[2:] {
		conditions, results = append(conditions, condition(args[0])), append(results, args[1])
	}
	results = append(results, args[0])
	return expr{typ: unify(results), eval: func(row row) value {
		i := 0
		for i < len(conditions) && !conditions[i].eval(row).Bool() {
			i++
		}
		return results[i].eval(row)
	}}
}

func coalesce(c call) expr {
	return expr{typ: unify(c.args), eval: func(row row) value {
		for i := range c.args {
			if v := c.args[i].eval(row); !v.IsNull() {
				return v
			}
		}
		return null
	}}
}
