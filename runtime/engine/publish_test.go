package engine_test

import (
	"io"
	"runtime"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
)

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestALongSplitThatWritesItsPiecesKeepsNothingOfThem(t *testing.T) {
	simulate(t, func(r *rig) {
		grown := make(chan int64, 1)
		r.add("p", transformer(func(_ ctx, s session, f *flowFile) (err error) {
			before := liveHeap()
			for i := 0; i < 200_000 && err == nil; i++ {
				piece := f.Child()
				piece.Content, _ = component.Write(s, func(w io.Writer) error { _, err := io.WriteString(w, "x"); return err })
				s.Transfer(piece, "success")
				err = s.Publish()
			}
			grown <- liveHeap() - before
			s.Remove(f)
			return err
		}))
		r.connect("in", "feed", "", "p")
		r.start("a")
		if r.pass(time.Second); <-grown > 4<<20 {
			r.Error("memory grows with the number of pieces")
		}
	})
}

func TestASmallPieceDoesNotKeepItsParentInMemory(t *testing.T) {
	simulate(t, func(r *rig) {
		left := 200
		r.add("p", processor(func(_ ctx, s session) error {
			if left--; left >= 0 {
				f := component.NewFlowFile()
				f.Content = component.ContentOf(make([]byte, 200<<10)).Slice(10, 10)
				s.Transfer(f, "success")
			}
			return nil
		}))
		r.connect("out", "p", "success", "end")
		before := liveHeap()
		r.start()
		if r.wantLen("out", 200); liveHeap()-before > 4<<20 {
			r.Errorf("200 pieces of 10 bytes hold %d MB", (liveHeap()-before)>>20)
		}
	})
}

func TestASplitThatOutgrowsTheVolumeStopsShortOfFillingIt(t *testing.T) {
	simulate(t, func(r *rig) {
		r.fs.Capacity = 8 << 20
		r.between(transformer(func(_ ctx, s session, f *flowFile) (err error) {
			for i := 0; i < 20_000 && err == nil; i++ {
				piece := f.Child()
				piece.Content = component.ContentOf(make([]byte, 1000))
				s.Transfer(piece, "success")
				err = s.Publish()
			}
			s.Remove(f)
			return err
		}))
		r.plan.Connections[1].MaxCount = 1000
		r.start("a")
		r.pass(time.Minute)
		r.must(r.stop())
		r.must(r.open())
		r.wantLen("in", 1)
		r.wantLen("failed", 0)
	})
}

func TestALongSplitFreesTheLargePiecesThatHaveGone(t *testing.T) {
	simulate(t, func(r *rig) {
		r.fs.Capacity = 32 << 20
		r.add("p", transformer(func(_ ctx, s session, f *flowFile) (err error) {
			for i := 0; i < 60 && err == nil; i++ {
				piece := f.Child()
				piece.Content = component.ContentOf(make([]byte, 1<<20))
				s.Transfer(piece, "success")
				err = s.Publish()
				time.Sleep(100 * time.Millisecond)
			}
			s.Remove(f)
			return err
		}))
		r.add("sink", forward)
		r.connect("in", "feed", "", "p")
		r.connect("pieces", "p", "success", "sink")
		r.must(r.untilIdle("a"))
	})
}
