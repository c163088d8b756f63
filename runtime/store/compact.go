package store

// Compact gives content of its own to each FlowFile that has waited since before
// the given time on a range of a blob that is now mostly unused. Otherwise a
// stalled queue with one line of each large file would keep every file on disk.
func (q *Queue) Compact(before int64) error {
	q.mu.Lock()
	defer q.unlock()
	for _, entries := range [][]*Entry{q.ready.entries, q.delayed.entries, q.backlog} {
		for i, e := range entries {
			if b := blobOf(e.Content); b == nil || e.page != nil || e.Queued >= before || b.mostlyUsed() {
				continue
			}
			own, err := q.detach(e)
			if err != nil {
				return err
			}
			entries[i] = own
		}
	}
	return nil
}

func (b *blob) mostlyUsed() bool {
	b.store.mu.Lock()
	defer b.store.mu.Unlock()
	return b.used > b.size/2
}

func (q *Queue) detach(e *Entry) (*Entry, error) {
	w, content, err := q.store.Copy(e.Content, false)
	defer w.Release()
	if err != nil {
		return nil, err
	}
	var tx Tx
	f := e.FlowFile
	f.Content = content
	own := tx.Rewrite(e, &f)
	_, err = q.store.record(&tx)
	return own, err
}
