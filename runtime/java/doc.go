// Package java reproduces the parts of the Java platform that show through in a NiFi flow: regular
// expressions, date patterns, time zone and charset names, the text of numbers, and UTF-16 indexes.
//
// A flow's author wrote and tested these against Java, so processors, expressions and records call this
// package where Go's library would give a slightly different answer. The reference is Java 21 in the
// locale en_US. Strings stay UTF-8 throughout: half of a surrogate pair, which UTF-8 cannot hold, becomes
// U+FFFD.
//
// Compiled values are immutable and safe for concurrent use.
package java
