package engine_test

import (
	"io"
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func (r *rig) journalSize() int64 {
	file, err := r.fs.Open("journal")
	r.must(err)
	size, err := io.Copy(io.Discard, io.NewSectionReader(file, 0, math.MaxInt64))
	r.must(err)
	return size
}

func TestWhatIsPutBackUnchangedKeepsItsPlaceAndCostsNoWrite(t *testing.T) {
	simulate(t, func(r *rig) {
		random := rand.New(rand.NewPCG(1, 2))
		r.between(processor(func(_ ctx, s session) error {
			files := s.Get(3)
			random.Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
			for _, f := range files {
				s.Requeue(f)
			}
			s.Yield()
			return nil
		}))
		r.start("a", "b", "c", "d")
		r.pass(time.Second)
		before := r.journalSize()
		if r.pass(time.Minute); r.journalSize() != before {
			r.Errorf("the journal grew from %d to %d bytes", before, r.journalSize())
		}
		r.wantLen("in", 4)
		r.wantIn("in", "a", "b", "c", "d")
		r.must(r.stop())
		r.must(r.open())
		r.wantIn("in", "a", "b", "c", "d")
	})
}
