package database

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/json"
)

// A Type is a constant of java.sql.Types, as the sql.args attributes hold them.
type Type int

// The types that columns are taken to have.
const (
	Bit       Type = -7
	SmallInt  Type = 5
	Integer   Type = 4
	BigInt    Type = -5
	Real      Type = 7
	Double    Type = 8
	Numeric   Type = 2
	Date      Type = 91
	Time      Type = 92
	Timestamp Type = 93
	// Zoned is a timestamp that has to be told its offset.
	Zoned   Type = 2014
	VarChar Type = 12
	Binary  Type = -2
	Array   Type = 2003
	Other   Type = 1111
)

// Kind returns the kind of value that a column of the type holds.
func (t Type) Kind() record.Kind {
	switch t {
	case Bit, 16:
		return record.Boolean
	case SmallInt, Integer, -6:
		return record.Int
	case BigInt:
		return record.Long
	case Real:
		return record.Float
	case Double, 6:
		return record.Double
	case Numeric, 3:
		return record.Decimal
	case Date:
		return record.Date
	case Time:
		return record.Time
	case Timestamp, Zoned:
		return record.Timestamp
	case Binary, -3, -4, 2004:
		return record.Bytes
	case Array:
		return record.Array
	}
	return record.String
}

// sqlTypes holds the names that catalogues and drivers give to types.
var sqlTypes = sync.OnceValue(func() map[string]Type {
	types := map[string]Type{}
	for t, names := range map[Type]string{
		Bit:       "bool,boolean",
		SmallInt:  "tinyint,smallint,int2,unsigned tinyint,uint8,year",
		Integer:   "int,integer,int4,mediumint,unsigned smallint,unsigned mediumint,int16,int32,uint16",
		BigInt:    "bigint,int8,oid,unsigned int,int64,uint32",
		Real:      "real,float4,float32,binary_float,ibfloat,bfloat",
		Double:    "double,float,float8,float64,binary_double,ibdouble,bdouble",
		Numeric:   "numeric,decimal,number,unsigned bigint,uint64,int128,uint128,int256,uint256",
		Date:      "date,date32",
		Time:      "time",
		Timestamp: "timestamp,timestamptz,datetime,datetime2,smalldatetime,datetime64,timestampdty,timestamptz_dty,timestampltz_dty,timestampeltz",
		VarChar:   "char,varchar,bpchar,name,text,tinytext,mediumtext,longtext,nchar,nvarchar,ntext,varchar2,nvarchar2,clob,nclob,string,fixedstring,enum",
		Binary:    "bytea,binary,varbinary,blob,tinyblob,mediumblob,longblob,image,raw,long raw,longraw,ocibloblocator,geometry",
	} {
		for name := range strings.SplitSeq(names, ",") {
			types[name] = t
		}
	}
	return types
})

func (d *Dialect) typeNamed(name string) Type {
	name = strings.ToLower(name)
	for _, wrapper := range []string{"lowcardinality(", "nullable("} {
		name = strings.TrimPrefix(name, wrapper)
	}
	name, _, _ = strings.Cut(strings.TrimRight(name, ")"), "(")
	if t, ok := d.types[name]; ok {
		return t
	}
	if t, ok := sqlTypes()[name]; ok {
		return t
	}
	if strings.HasPrefix(name, "_") || name == "array" {
		return Array
	}
	return Other
}

const (
	clockLayout = "15:04:05.999999999"
	wallLayout  = time.DateOnly + " " + clockLayout
)

// Text returns a value as JDBC's classes print it, with any fraction of a second in full.
func Text(v record.Value) string {
	switch v.Kind() {
	case record.Date:
		return v.Time().Format(time.DateOnly)
	case record.Time:
		return time.Time{}.Add(v.Clock()).Format(clockLayout)
	case record.Timestamp:
		if v.Time().Nanosecond() == 0 {
			return v.Time().Format(wallLayout) + ".0"
		}
		return v.Time().Format(wallLayout)
	case record.Array, record.Map, record.Nested:
		return string(json.AppendValue(nil, v, nil))
	case record.Bytes:
		return string(v.Bytes())
	}
	return v.Text()
}

// Temporal returns the Date, Time or Timestamp that t's calendar and clock show.
func Temporal(t time.Time, kind record.Kind) record.Value {
	switch kind {
	case record.Date:
		return record.DateValue(t)
	case record.Time:
		return record.TimeValue(t)
	}
	return record.TimestampValue(t)
}

// parseTemporal reads the forms of SQL and ISO 8601. Without an offset, they are in zone.
func parseTemporal(text string, kind record.Kind, zone *time.Location) (record.Value, bool) {
	layout := wallLayout
	switch {
	case len(text) > 2 && text[2] == ':':
		if layout = clockLayout; kind != record.Time {
			return record.Value{}, false
		}
	case len(text) <= len(time.DateOnly):
		layout = time.DateOnly
	case text[len(time.DateOnly)] == 'T':
		layout = "2006-01-02T" + clockLayout
	}
	t, err := time.ParseInLocation(layout, text, zone)
	if err != nil {
		t, err = time.Parse(layout+"Z07:00", text)
	}
	return Temporal(t, kind), err == nil
}

// noBytes is the null of a binary column, which SQL Server tells from that of any other.
var noBytes record.Value

// Convert returns v as a column of the type takes it. Nothing is rounded or cut
// short here: what does not plainly convert is left for the database to judge.
func (t Type) Convert(v record.Value) record.Value {
	kind, has := t.Kind(), v.Kind()
	switch {
	case has == record.Null && kind == record.Bytes:
		return noBytes
	case has == record.Null:
		return record.NullValue()
	case t == Zoned:
		if v = Timestamp.Convert(v); v.Kind() == record.Timestamp {
			return record.StringValue(v.Time().Format(wallLayout + "-07:00"))
		}
		return v
	case has == kind:
		return v
	case kind == record.Bytes && has == record.Array:
		if data, err := record.Coerce(v, record.Of(kind), nil); err == nil {
			return data
		}
	case kind == record.Bytes:
		return record.BytesValue(v.Bytes())
	case kind == record.String, kind == record.Array:
	case has.IsText():
		return convertText(strings.TrimSpace(v.Text()), t)
	case kind.IsTemporal() && (has.IsInteger() || has.IsTemporal()):
		if converted, err := record.Coerce(v, record.Of(kind), nil); err == nil {
			return converted
		}
	case kind == record.Boolean:
		return convertText(v.Text(), t)
	case has == record.Boolean && v.Bool():
		return record.IntValue(1)
	case has == record.Boolean:
		return record.IntValue(0)
	case has.IsTemporal():
		return record.LongValue(v.Int64())
	case kind.IsInteger() && has.IsNumber() && !has.IsInteger() && v.IsFinite():
		if whole, exact := v.Unscaled(0); exact {
			return record.BigIntValue(whole)
		}
		return v
	case has.IsNumber():
		return v
	}
	return record.StringValue(Text(v))
}

func convertText(text string, t Type) record.Value {
	switch kind := t.Kind(); {
	case text == "":
		return record.NullValue()
	case kind.IsNumber() && (text == "true" || text == "false"):
		return t.Convert(record.BoolValue(text == "true"))
	case kind == record.Boolean:
		if b, err := strconv.ParseBool(text); err == nil {
			return record.BoolValue(b)
		}
	case kind.IsTemporal():
		if v, ok := parseTemporal(text, kind, time.Local); ok {
			return v
		}
		fallthrough // to milliseconds since 1970
	default:
		if v, ok := record.NumberValue(text); ok {
			return t.Convert(v)
		}
	}
	return record.StringValue(text)
}

// DecodeBinary returns the Bytes that text spells in hexadecimal, base64, or as itself.
func DecodeBinary(text, format string) (record.Value, error) {
	var data []byte
	var err error
	switch strings.ToLower(format) {
	case "", "ascii", "utf-8":
		data = []byte(text)
	case "hex", "hexadecimal":
		data, err = hex.DecodeString(text)
	case "base64":
		data, err = base64.StdEncoding.DecodeString(text)
	default:
		err = fmt.Errorf("%s is not a binary format", java.Excerpt(format))
	}
	return record.BytesValue(data), err
}

// bindPlain gives Go's own types, and digits where those would lose some.
func bindPlain(v record.Value) any {
	switch v.Kind() {
	case record.Boolean:
		return v.Bool()
	case record.Byte, record.Short, record.Int, record.Long:
		return v.Int64()
	case record.Float:
		nearest, _ := strconv.ParseFloat(v.Text(), 64) // 0.1 stays 0.1
		return nearest
	case record.Double:
		return v.Float64()
	case record.Bytes:
		if len(v.Bytes()) == 0 {
			return []byte{} // A nil slice would be null.
		}
		return v.Bytes()
	}
	return Text(v)
}
