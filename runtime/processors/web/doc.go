// Package web holds the processors that serve and call HTTP.
//
// Bodies stream in both directions. A request is answered only once its data is
// on disk, and a FlowFile is routed only once its response has been read.
package web
