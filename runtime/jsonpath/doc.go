// Package jsonpath evaluates JSON paths in the dialect that NiFi's flows are
// written in: Jayway JsonPath, reading with Jackson.
//
// [Parse] checks a document and returns it as a [Value], which is only a range
// of the document's text. No tree is built: a [Path] walks the text, and selects
// smaller ranges, so the order of keys and the digits of numbers survive.
//
// A definite path, such as $.order.lines[0], names one value, and gives either
// that value, which may be null, or [ErrNotFound]. An indefinite one has a
// wildcard, a deep scan, a slice, a union or a filter, and gives an array of its
// matches, which may be empty. It too is not found if the steps before its first
// indefinite one lead nowhere.
//
// Paths and values are immutable and safe for concurrent use.
package jsonpath
