package expression

import (
	"fmt"
	"maps"
	"sync"
)

// maxText bounds the text that a function can make out of little, as repeat and padLeft do.
const maxText = 64 << 20

var errTooLong = fmt.Errorf("the result would be longer than %d MiB", maxText>>20)

// An applier computes a function's result. It must not keep args.
type applier func(subject value, args []value) (value, error)

// A function is one row of the table. The compiler converts the subject and the arguments to the
// declared types, so the code sees only those types and null.
type function struct {
	subject  Type
	params   []Type
	optional int  // how many of the last params may be left out
	variadic bool // the last param repeats
	result   Type
	varies   bool // the result depends on more than the subject and the arguments

	// ifNull is the result for a null subject, whatever the arguments. Without it, the code sees the null.
	ifNull *value
	// nullArgs says what a null argument does.
	nullArgs nullRule

	// Exactly one of these is set.
	overload func(subject Type, args int) (*function, error) // picks the row that applies
	apply    applier
	prepare  func(args []operand) (applier, error)                    // for work that is done once
	bind     func(subject operand, args []operand) (evaluator, error) // to skip an argument, or read the env
}

type nullRule uint8

const (
	nullFails     nullRule = iota
	nullPasses             // the code sees it
	nullAsSubject          // the result is ifNull
)

// functions returns those that follow a colon, and sources those that start an expression.
// The tables are set in init because evaluateELString refers back to them, and are built on first use.
var functions, sources func() map[string]*function

func init() {
	sources = sync.OnceValue(sourceFunctions)
	functions = sync.OnceValue(func() map[string]*function {
		all := map[string]*function{}
		for _, family := range []map[string]*function{
			logicFunctions(), textFunctions(), searchFunctions(), numberFunctions(), mathFunctions(), dateFunctions(),
			durationFunctions(), listFunctions(), encodingFunctions(), escapeFunctions(), digestFunctions(), jsonFunctions(), reducers(),
		} {
			maps.Copy(all, family)
		}
		return all
	})
}

func isFunction(name string) bool {
	return functions()[name] != nil || sources()[name] != nil || selectors[name].selects != nil
}

func (f *function) checkCount(given int) error {
	most := len(f.params)
	least := most - f.optional
	switch {
	case given >= least && (given <= most || f.variadic):
		return nil
	case f.variadic:
		return fmt.Errorf("takes %d or more arguments, not %d", least, given)
	case least < most:
		return fmt.Errorf("takes %d to %d arguments, not %d", least, most, given)
	case most == 1:
		return fmt.Errorf("takes 1 argument, not %d", given)
	}
	return fmt.Errorf("takes %d arguments, not %d", most, given)
}

func (f *function) compile(name string, subject operand, args []operand) (evaluator, error) {
	if f.bind != nil {
		return f.bind(subject, args)
	}
	apply := f.apply
	if f.prepare != nil {
		var err error
		if apply, err = f.prepare(args); err != nil {
			return nil, err
		}
	}
	return func(e *env) (value, error) {
		v, err := subject.eval(e)
		if err != nil {
			return null, err
		}
		if f.ifNull != nil && v.isNull() {
			return *f.ifNull, nil
		}
		base := len(e.stack)
		for i := range args {
			arg, err := args[i].eval(e)
			if err != nil || arg.isNull() && f.nullArgs != nullPasses {
				e.pop(base)
				return f.abandon(name, i, err)
			}
			e.stack = append(e.stack, arg)
		}
		v, err = apply(v, e.stack[base:])
		if e.pop(base); err != nil {
			return null, fmt.Errorf("%s: %w", name, err)
		}
		return v, nil
	}, nil
}

// abandon gives the result of a call whose argument i failed or was null.
func (f *function) abandon(name string, i int, err error) (value, error) {
	switch {
	case err != nil:
		return null, err
	case f.nullArgs == nullAsSubject:
		return *f.ifNull, nil
	case f.params[min(i, len(f.params)-1)] == String:
		return null, fmt.Errorf("%s: %w", name, errNoValue(i))
	}
	return null, fmt.Errorf("%s: %w, or is not a number", name, errNoValue(i))
}

func errNoValue(i int) error { return fmt.Errorf("argument %d has no value", i+1) }

// pop shortens the stack, and lets go of the text on it.
func (e *env) pop(size int) {
	for i := size; i < len(e.stack); i++ {
		e.stack[i].s = ""
	}
	e.stack = e.stack[:size]
}

// once returns an evaluator for a constant, which calls eval the first time only.
func once(eval evaluator) evaluator {
	result := sync.OnceValues(func() (value, error) { return eval(new(env)) })
	return func(*env) (value, error) { return result() }
}

// mapText is a function from text to text.
func mapText(ifNull value, f func(string) string) *function {
	return tryText(ifNull, func(s string) (string, error) { return f(s), nil })
}

// tryText is a function from text to text that can fail.
func tryText(ifNull value, f func(string) (string, error)) *function {
	return &function{subject: String, result: String, ifNull: &ifNull, apply: func(v value, _ []value) (value, error) {
		s, err := f(v.s)
		return stringValue(s), err
	}}
}

// editText is a function from text and one text argument to text. A null argument is taken as empty.
func editText(f func(s, arg string) string) *function {
	return &function{
		subject: String, params: []Type{String}, result: String, nullArgs: nullPasses,
		apply: func(v value, args []value) (value, error) { return stringValue(f(v.s, args[0].s)), nil },
	}
}

// testText is a test of text against one text argument, which is false if either is null.
func testText(f func(s, arg string) bool) *function {
	return &function{
		subject: String, params: []Type{String}, result: Boolean, ifNull: &falseValue, nullArgs: nullAsSubject,
		apply: func(v value, args []value) (value, error) { return boolValue(f(v.s, args[0].s)), nil },
	}
}

// cast is a function that only converts its subject.
func cast(to Type) *function {
	return &function{subject: to, result: to, bind: func(subject operand, _ []operand) (evaluator, error) {
		return subject.eval, nil
	}}
}
