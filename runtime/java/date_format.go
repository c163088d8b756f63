package java

import (
	"slices"
	"strconv"
	"time"
)

// Format writes t in its own location; use t.In to choose another.
func (p *DatePattern) Format(t time.Time) string {
	var buf [64]byte
	return string(p.Append(buf[:0], t))
}

// Append appends [DatePattern.Format] to dst. It allocates only to grow dst.
func (p *DatePattern) Append(dst []byte, t time.Time) []byte {
	c := civilOf(t)
	return c.appendItems(dst, p.items)
}

func (c *civil) appendItems(dst []byte, items []dateItem) []byte {
	for i := range items {
		switch item := &items[i]; item.kind {
		case literalItem:
			dst = append(dst, item.text...)
		case numberItem:
			dst = appendSigned(dst, c.get(item.field), item)
		case shortYearItem:
			n := c.get(item.field)
			dst = appendPadded(dst, max(n, -n)%100, 2)
		case fractionItem:
			dst = appendPadded(dst, int64(c.Nanosecond())/powersOfTen[9-item.max], item.max)
		case nameItem:
			dst = append(dst, fieldNames[item.field][item.min][c.get(item.field)-fieldRanges[item.field].min]...)
		case offsetItem:
			if _, offset := c.Zone(); offset == 0 && item.text != "" {
				dst = append(dst, item.text...)
			} else {
				dst = appendOffset(dst, offset, item.offset)
			}
		case gmtOffsetItem:
			_, offset := c.Zone()
			dst = appendGMTOffset(dst, offset, item.long)
		case zoneIDItem:
			dst = append(dst, zoneID(c.Time)...)
		case zoneNameItem:
			dst = appendZoneName(dst, c.Time, item.long, item.generic)
		case optionalItem:
			dst = c.appendItems(dst, item.children)
		case paddedItem:
			start := len(dst)
			for dst = c.appendItems(dst, item.children); len(dst)-start < item.min; {
				dst = slices.Insert(dst, start, ' ')
			}
		}
	}
	return dst
}

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

func appendSigned(dst []byte, n int64, item *dateItem) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	} else if item.sign == signedIfWide && item.min < len(powersOfTen) && n >= powersOfTen[item.min] {
		dst = append(dst, '+')
	}
	return appendPadded(dst, n, item.min)
}

// appendPadded appends n, which is not negative, with zeros in front up to the width.
func appendPadded(dst []byte, n int64, width int) []byte {
	if width == 2 && n < 100 {
		return append(dst, byte('0'+n/10), byte('0'+n%10))
	}
	for rest := n / 10; rest > 0; rest /= 10 {
		width--
	}
	for ; width > 1; width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, n, 10)
}
