// Package records holds the processors that work on records, in any format that
// a record reader and a record writer give them.
//
// They stream: a FlowFile of any size takes the memory of a few records. One
// that cannot be read or written goes to failure whole, with the place and the
// cause in record.error.message.
package records
