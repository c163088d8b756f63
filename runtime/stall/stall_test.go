package stall

import (
	"errors"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlySilenceEndsALongWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size, piece = 8 << 20, 32 << 10
		near, far := net.Pipe()
		go func() {
			for range size / piece {
				time.Sleep(time.Second)
				_, _ = far.Read(make([]byte, piece)) // the writer counts what arrives
			}
		}()
		c := conn{near, 10 * time.Second}
		if n, err := c.Write(make([]byte, size)); n != size || err != nil {
			t.Errorf("a slow peer took %d bytes, and then %v", n, err)
		}
		if _, err := c.Write([]byte("more")); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("a silent peer gave %v", err)
		}
	})
}
