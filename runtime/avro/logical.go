package avro

import (
	"fmt"
	"math"
	"math/big"
	"time"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
)

// Parquet stores decimals and timestamps as Avro does, and shares these functions.

// Decimal returns the number whose digits are data, in two's complement with
// the high byte first, and that has scale of them after the point.
func Decimal(data []byte, scale int) record.Value {
	unscaled := new(big.Int).SetBytes(data)
	if len(data) > 0 && data[0] >= 0x80 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	return record.DecimalValue(unscaled, scale)
}

// DecimalBytes is the inverse of [Decimal]. It gives size bytes, or as few as
// it can if size is 0, and refuses a number of which t would lose a digit.
func DecimalBytes(v record.Value, t *record.Type, size int) ([]byte, error) {
	unscaled, exact := v.Unscaled(t.Scale)
	digits := len(unscaled.Text(10)) + min(unscaled.Sign(), 0)
	negative := unscaled.Sign() < 0
	if negative {
		unscaled.Not(unscaled)
	}
	needed := unscaled.BitLen()/8 + 1
	if !exact || digits > t.Precision || size > 0 && needed > size {
		return nil, fmt.Errorf("%s does not fit a decimal of %d digits with %d after the point; widen the schema, or round it first",
			java.Excerpt(v.Text()), t.Precision, t.Scale)
	}
	data := unscaled.FillBytes(make([]byte, max(size, needed)))
	if negative {
		for i := range data {
			data[i] = ^data[i]
		}
	}
	return data, nil
}

// Timestamp returns the time that is so many units after 1970 began: in UTC or,
// for a wall clock, in the local zone.
func Timestamp(count int64, unit time.Duration, wallClock bool) record.Value {
	perSecond := int64(time.Second / unit)
	t := time.Unix(count/perSecond, count%perSecond*int64(unit))
	if wallClock {
		t = java.AtZone(t.UTC(), time.Local)
	}
	return record.TimestampValue(t)
}

// TimestampCount is the inverse of [Timestamp].
func TimestampCount(v record.Value, unit time.Duration, wallClock bool) (int64, error) {
	t, perSecond := v.Time(), int64(time.Second/unit)
	seconds := t.Unix()
	if wallClock {
		_, offset := t.Zone()
		seconds += int64(offset)
	}
	if limit := math.MaxInt64 / perSecond; seconds >= limit || seconds < -limit {
		return 0, fmt.Errorf("%s is too far from 1970 to be counted in units of %s", v, unit)
	}
	return seconds*perSecond + int64(t.Nanosecond())/int64(unit), nil
}
