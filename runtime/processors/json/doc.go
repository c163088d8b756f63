// Package json holds the processors that read and write JSON content.
//
// They work on the content's text through package jsonpath, with no tree in
// between. What they write is spelt as NiFi's Jackson spells it, and wherever
// that is how the input was spelt too, the output is a range of the input.
package json
