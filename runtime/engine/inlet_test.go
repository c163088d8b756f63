package engine_test

import (
	"sync"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
)

func TestOverlappingRequestsReachTheNextProcessorTogether(t *testing.T) {
	simulate(t, func(r *rig) {
		r.fs.SyncTime = time.Millisecond
		d, batches := make(door, 1), make(chan int, 10)
		r.add("listen", d)
		r.add("take", processor(func(_ ctx, s session) error {
			files := s.Get(10)
			for _, f := range files {
				s.Remove(f)
			}
			batches <- len(files)
			return nil
		}))
		r.connect("received", "listen", "success", "take")
		r.start()
		in := <-d
		var clients sync.WaitGroup
		for range 4 {
			clients.Go(func() {
				r.must(in.Accept(r.Context(), func(s session) error {
					s.Transfer(component.NewFlowFile(), "success")
					return nil
				}))
			})
			time.Sleep(100 * time.Microsecond)
		}
		clients.Wait()
		// The first was alone, and so did not wait for its sync.
		if first, second := <-batches, <-batches; first != 1 || second != 3 {
			r.Errorf("took %d and then %d", first, second)
		}
	})
}
