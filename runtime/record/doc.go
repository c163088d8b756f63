// Package record is the typed, streaming model that every record reader, writer
// and processor shares.
//
// A [Schema] is an immutable list of fields, each with a [Type]. A [Record] is a
// schema and one [Value] for each field. A Value is three words and never boxed:
// text is a view of the input, and a number stays the digits that were read
// until something needs its magnitude.
//
// # Lifetimes
//
// Text never changes, so any string or scalar Value may be kept, though it keeps
// its block of input alive. Everything else is reused: the record that
// [Reader.Read] returns, with its nested records, arrays and maps, is good until
// the next call. [Record.Clone] and [Value.Clone] make copies that last and hold
// on to nothing.
//
// # Services
//
// A [ReaderFactory] and a [WriterFactory] are the controller services of one
// format; package access gives them NiFi's schema strategies. Processors reach
// them through [IO], which also sets NiFi's attributes.
//
// Work that treats each record on its own goes through [IO.InParts], which cuts
// large content up and uses every core. Other work has [ReadAhead].
//
// NiFi's rules for changing a value's type are in [Coerce], and those for
// finding a schema from data in [Shape]. Both keep data that NiFi would lose.
package record
