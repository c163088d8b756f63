package content

import (
	"fmt"
	"io"
	"sync"

	"millrace.dev/millrace/runtime/component"
)

// Content may expand to maxExpansion times its size, or to minAllowance if that
// is more. Real data stays far below; a crafted file could fill any disk.
const (
	maxExpansion = 200
	minAllowance = 512 << 20
)

// An allowance is how much may still come out of one FlowFile.
type allowance struct{ limit, used int64 }

func allowanceFor(c component.Content) *allowance {
	return &allowance{limit: max(minAllowance, maxExpansion*c.Size())}
}

var copyBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func (a *allowance) copy(w io.Writer, r io.Reader) error {
	buffer := copyBuffers.Get().(*[32 << 10]byte)
	defer copyBuffers.Put(buffer)
	n, err := io.CopyBuffer(w, io.LimitReader(r, a.limit-a.used+1), buffer[:])
	if a.used += n; a.used > a.limit {
		return fmt.Errorf("the content expands to more than %d MB, the limit for its size", a.limit>>20)
	}
	return err
}
