package parquet

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// signed is the type of long decimals. The library orders their bytes as if they
// had no sign, and the wrong bounds that it then stores make queries miss rows.
type signed struct{ parquet.Type }

func (signed) Compare(a, b parquet.Value) int { return compareSigned(a.ByteArray(), b.ByteArray()) }

func compareSigned(a, b []byte) int {
	return cmp.Or(cmp.Compare(int8(a[0]), int8(b[0])), bytes.Compare(a, b))
}

func (t signed) NewColumnBuffer(column, values int) parquet.ColumnBuffer {
	return signedBuffer{t.Type.NewColumnBuffer(column, values)}
}

// NewColumnIndexer never shortens a bound, which would change its magnitude.
func (t signed) NewColumnIndexer(int) parquet.ColumnIndexer {
	return signedIndexer{t.Type.NewColumnIndexer(math.MaxInt32)}
}

type signedBuffer struct{ parquet.ColumnBuffer }

func (b signedBuffer) Page() parquet.Page { return signedPage{b.ColumnBuffer.Page()} }

type signedPage struct{ parquet.Page }

func (p signedPage) Bounds() (low, high parquet.Value, ok bool) {
	values := p.Data()
	data, size := values.FixedLenByteArray()
	if len(data) == 0 {
		return low, high, false
	}
	all := slices.Collect(slices.Chunk(data, size))
	bound := func(data []byte) parquet.Value { return parquet.FixedLenByteArrayValue(bytes.Clone(data)) }
	return bound(slices.MinFunc(all, compareSigned)), bound(slices.MaxFunc(all, compareSigned)), true
}

type signedIndexer struct{ parquet.ColumnIndexer }

func (i signedIndexer) ColumnIndex() format.ColumnIndex {
	index := i.ColumnIndexer.ColumnIndex()
	index.BoundaryOrder = format.Unordered
	return index
}
