// Package database holds the processors that read and write SQL databases.
//
// They know no database in particular: the pool's dialect does. Values from
// records and from sql.args attributes are always bound, and names from data are
// found in the catalogue or quoted.
//
// While a database is out of reach, FlowFiles wait in their queue. Only what the
// database refuses goes to failure.
package database
