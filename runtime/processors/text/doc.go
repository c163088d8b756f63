// Package text holds the processors that treat content as plain text: they cut
// it into lines, rewrite it, and copy parts of it to attributes.
//
// A line ends at LF, CR or CR LF. Work by lines streams, so it takes content of
// any size; work on the whole text is bounded by a Maximum Buffer Size. UTF-8 is
// never decoded, so bytes that are not valid in it pass through unchanged.
package text
