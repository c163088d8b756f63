// Package avro has the processors that work on Avro itself rather than through
// a record reader: InferAvroSchema, ConvertAvroToJSON and SplitAvro.
package avro
