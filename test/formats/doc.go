// Package formats tests the record readers and writers against one another and
// against independent implementations, and times them.
package formats
