package store

import (
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/time/rate"
)

// ErrClosed is returned by a store that has been closed.
var ErrClosed = errors.New("the store is closed")

// A Store is safe for concurrent use.
type Store struct {
	fs     FS
	log    *slog.Logger
	limits limits
	cache  blockCache
	space  space
	// weight is what all the queues hold in memory.
	weight atomic.Int64
	// live is the weight of the ledger, which is about the most that a checkpoint takes.
	// written is what it was when the last finished flush began.
	live, written atomic.Int64

	mu       sync.Mutex
	ledger   ledger
	queues   map[string]*Queue
	blobs    map[uint64]*blob
	lastBlob uint64
	state    map[string]map[string]string
	// pending is what the next flush will write; flushing is the one before it.
	pending, flushing *flush
	// journaled is the serial up to which entries have gone to a flush, and admitted
	// that up to which intake has.
	journaled, admitted uint64
	err                 error

	// The journal, and the deletions under way, belong to the goroutine that flushes.
	deleting                 sync.WaitGroup
	journal                  *journal
	changed, urgent, closing chan struct{}
	done                     chan struct{}
}

// limits bound memory and recovery time. Tests shrink them.
type limits struct {
	// A queue starts paging at queue bytes of weight, or at page bytes once all
	// the queues together hold store bytes.
	queue, store, page int64
	// journal is the growth at which a journal is replaced by a checkpoint.
	journal int64
}

// An Option adjusts a store.
type Option func(*Store)

// Tiny makes a store page and checkpoint after a few kilobytes, so that short
// tests reach what deep queues and long runs do.
func Tiny(s *Store) {
	s.limits = limits{queue: 8 << 10, store: 32 << 10, page: 4 << 10, journal: 16 << 10}
}

// Open recovers the store in fs, or starts an empty one. The store owns fs,
// even if Open fails.
func Open(fs FS, log *slog.Logger, options ...Option) (*Store, error) {
	s := &Store{
		fs: fs, log: log,
		limits:  limits{queue: 16 << 20, store: 32 << 20, page: 1 << 20, journal: 32 << 20},
		queues:  map[string]*Queue{},
		blobs:   map[uint64]*blob{},
		state:   map[string]map[string]string{},
		pending: newFlush(),
		space:   space{warning: rate.Sometimes{Interval: time.Minute}},
		changed: make(chan struct{}, 1), urgent: make(chan struct{}, 1),
		closing: make(chan struct{}), done: make(chan struct{}),
	}
	for _, option := range options {
		option(s)
	}
	if err := s.recover(); err != nil {
		if errors.Is(err, syscall.ENOSPC) {
			err = errors.New("the data volume has no room for a new journal; the queues are intact, so free some space or grow the volume")
		}
		return nil, errors.Join(err, s.closeJournal(), fs.Close())
	}
	go s.keepFlushing()
	return s, nil
}

// Close syncs everything and releases the directory. Call it once.
func (s *Store) Close() error {
	close(s.closing)
	<-s.done
	err := s.Err()
	if errors.Is(err, ErrClosed) {
		err = nil
	}
	return errors.Join(err, s.closeJournal(), s.fs.Close())
}

// Done is closed when the store takes no more commits; Err then says why. A
// failed write or sync is final, because the kernel may have dropped the data:
// only recovery can tell what is on disk.
func (s *Store) Done() <-chan struct{} { return s.done }

// Err returns what stopped the store, or nil.
func (s *Store) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// Queue returns the queue with this id, which is empty if it is new.
func (s *Store) Queue(id string) *Queue {
	s.mu.Lock()
	defer s.mu.Unlock()
	q := s.queues[id]
	if q == nil {
		q = newQueue(s, id)
		s.queues[id] = q
	}
	return q
}

// Queues returns every queue that was asked for or holds data, by id.
func (s *Store) Queues() []*Queue {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.queues), func(a, b *Queue) int { return strings.Compare(a.id, b.id) })
}

// State returns one committed value of an owner's state.
func (s *Store) State(owner, key string) (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	value, ok := s.state[owner][key]
	return value, ok
}

// AllState returns a copy of an owner's committed state.
func (s *Store) AllState(owner string) map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := make(map[string]string, len(s.state[owner]))
	maps.Copy(state, s.state[owner])
	return state
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
