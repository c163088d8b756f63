package store

import "time"

// Remeasure makes the next look at the free space a fresh one.
func (s *Store) Remeasure() {
	s.space.mu.Lock()
	defer s.space.mu.Unlock()
	s.space.measured = time.Time{}
}

// Seal replaces the checksum at the end of data.
func Seal(data []byte) { seal(data[:len(data)-checksumSize]) }

// Decode runs the decoder of frames and pages on its own.
func Decode(operations []byte) error {
	d := decoder{
		queue:  func(id string) *Queue { return newQueue(nil, id) },
		blob:   func(id uint64, size int64) *blob { return &blob{id: id, size: size} },
		add:    func(*Entry) {},
		remove: func(uint64) {},
		change: func(StateChange) {},
	}
	return d.run(operations)
}
