package store

// Census returns how many FlowFiles each queue is answerable for, by its id:
// those waiting, and those taken and not yet settled. The counts are of one
// moment, so a FlowFile on the move is in exactly one. Empty queues are left out.
func (s *Store) Census() map[string]int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	census := map[string]int64{}
	for id, q := range s.queues {
		if q.unsettled > 0 {
			census[id] = q.unsettled
		}
	}
	return census
}
