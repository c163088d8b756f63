// Package database holds the connection pools, and all that differs from one
// SQL database to the next.
//
// A pool's JDBC URL chooses a [Dialect], which translates the URL's options for
// a driver and knows the database's quoting, catalogue and error codes. Processors
// take a [Conn] from the [Pool], and use it in the same way for every database:
// statements have JDBC's ? for each argument, and arguments and results are
// record values.
//
// An error of the moment, such as a lost connection or a deadlock, is marked by
// [component.Retry]. Any other is the fault of the statement or its data.
package database
