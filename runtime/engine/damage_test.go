package engine_test

import (
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/store"
)

func TestADamagedPieceDoesNotHoldUpItsSiblings(t *testing.T) {
	const pieces, size = 16, 64 << 10
	simulate(t, func(r *rig) {
		r.between(transformer(func(c ctx, s session, f *flowFile) error {
			if _, err := f.Content.Bytes(); err != nil {
				return err
			}
			return forward(c, s, f)
		}))
		r.must(r.open())
		w, whole, err := r.store.Copy(component.ContentOf(make([]byte, pieces*size)), true)
		r.must(err)
		var tx store.Tx
		for i := range int64(pieces) {
			f := component.NewFlowFile()
			f.Content = whole.Slice(i*size, size)
			tx.Add(r.store.Queue("in"), tx.NewEntry(f))
		}
		r.must(r.store.Commit(&tx))
		w.Release()
		r.fs.Edit("1.blob", func(data []byte) { data[5*size+size/2]++ })
		r.run()
		r.pass(penalty + penalty/2)
		r.wantLen("out", pieces-1)
		r.wantLen("in", 1)
	})
}
