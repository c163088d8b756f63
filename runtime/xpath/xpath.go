// Package xpath evaluates XPath 1.0, with the string functions that later versions added.
//
// An expression compiles to closures, which any number of goroutines may share.
// Its value is a string, a float64, a bool, or a []*Node in document order. Where
// XPath 1.0 and NiFi's later version both have an answer and differ, it gives
// NiFi's: two texts are ordered as text, not as numbers. A name matches by the
// prefix that the document wrote, since a flow has no way to bind one.
// A name with no prefix matches only what is in no namespace.
package xpath

import "fmt"

// An Expr is a compiled expression.
type Expr struct{ evaluate expr }

// An expr returns a value that the caller may change.
type expr func(focus) any

// A focus is the current node, and its place among those that are being filtered.
type focus struct {
	node           *Node
	position, size int
}

// Compile reads an expression.
func Compile(source string) (_ *Expr, err error) {
	defer catch(&err)
	if len(source) > maxLength {
		fail("it is longer than %d bytes", maxLength)
	}
	p := &parser{rest: source}
	e := p.expression()
	if p.skip(); p.rest != "" {
		p.expected("the end")
	}
	return &Expr{e}, nil
}

// Evaluate returns the expression's value at a node.
func (e *Expr) Evaluate(n *Node) (value any, err error) {
	defer catch(&err)
	return e.evaluate(focus{n, 1, 1}), nil
}

// A failure unwinds the parser or an evaluation, as far as catch.
type failure struct{ error }

func fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(failure{err})
	}
	return value
}

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.error
	default:
		panic(cause)
	}
}
