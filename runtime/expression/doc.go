// Package expression implements NiFi's Expression Language and its #{parameter} references.
//
// A property value goes through two steps. [SubstituteParameters] replaces the parameters that stand
// outside expressions, and [Compile] turns the result into a [Template] of text and ${expressions}.
//
// Each expression is a subject followed by a chain of calls, as in ${filename:toUpper():append('.txt')}.
// The lexer and the parser build a tree; the compiler checks it against the table of functions, converts
// every argument to the type that its function declares, and returns a closure. Regular expressions, date
// patterns and JSON paths are compiled at that point when they are constant, and cached when they are not.
//
// Types are known at compile time, but any value may be null: a missing attribute is, and so is text that
// does not convert to a number. Each function states what it makes of null, and a null result prints as
// nothing.
package expression
