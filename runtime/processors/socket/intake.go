package socket

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"millrace.dev/millrace/runtime/component"
)

const (
	maxQueuedBytes = 16 << 20
	// stopGrace is how long a stopping listener waits for room for what it has read.
	stopGrace = 15 * time.Second
	// lastCall is how long it goes on reading, for what is already on its way.
	lastCall = 250 * time.Millisecond
	// rest is the wait before asking a full flow again.
	rest = 20 * time.Millisecond
)

type sender struct {
	host            string
	port            int
	subject, issuer string
}

type message struct {
	from *sender
	data []byte
}

// A load is the messages that share a commit.
type load struct {
	messages []message
	size     int
	// done closes once stored has its final value.
	done   chan struct{}
	stored bool
}

// An intake carries messages from readers to the store.
type intake struct {
	log          *slog.Logger
	limit, batch int
	delimiter    []byte
	// describe sets a FlowFile's attributes from its first message, and returns its relationship.
	describe func(*component.FlowFile, message) string

	mu      sync.Mutex
	changed sync.Cond
	waiting *load
	ended   bool
}

func newIntake(c *component.Config, describe func(*component.FlowFile, message) string) *intake {
	q := &intake{log: c.Log, limit: c.Int("Max Size of Message Queue"), batch: c.Int("Max Batch Size"), delimiter: delimiterOf(c), describe: describe}
	q.changed.L = &q.mu
	return q
}

// add copies a message into the queue once there is room, and returns the load that it joined.
func (q *intake) add(from *sender, data []byte) *load {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.waiting != nil && (len(q.waiting.messages) >= q.limit || q.waiting.size >= maxQueuedBytes) {
		q.changed.Wait()
	}
	if q.waiting == nil {
		q.waiting = &load{done: make(chan struct{})}
		q.changed.Broadcast()
	}
	q.waiting.messages = append(q.waiting.messages, message{from, bytes.Clone(data)})
	q.waiting.size += len(data)
	return q.waiting
}

// take waits for a load, and returns nil when no more will come.
func (q *intake) take() *load {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.waiting == nil && !q.ended {
		q.changed.Wait()
	}
	l := q.waiting
	q.waiting, q.ended = nil, q.ended && l != nil
	q.changed.Broadcast()
	return l
}

// run stores what read adds, until read has returned and the queue is empty.
func (q *intake) run(ctx context.Context, in component.Inlet, read func() error) error {
	result := make(chan error, 1)
	go func() {
		result <- read()
		q.mu.Lock()
		defer q.mu.Unlock()
		q.ended = true
		q.changed.Broadcast()
	}()
	patience, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, giveUp) })()
	for l := q.take(); l != nil; l = q.take() {
		l.stored = q.store(patience, in, l.messages)
		l.messages = nil
		close(l.done)
	}
	return <-result
}

func (q *intake) store(ctx context.Context, in component.Inlet, messages []message) bool {
	for {
		err := in.Accept(ctx, func(s component.Session) error { q.fill(s, messages); return nil })
		switch {
		case err == nil:
			return true
		case ctx.Err() != nil:
			q.log.Error("stopping with messages that could not be stored", "messages", len(messages), "error", err)
			return false
		case errors.Is(err, component.ErrBackPressure):
			time.Sleep(rest)
		default:
			q.log.Error("cannot store messages; trying again", "error", err)
			time.Sleep(time.Second)
		}
	}
}

func (q *intake) fill(s component.Session, messages []message) {
	send := func(first message, data []byte) {
		f := component.NewFlowFile()
		f.Content = component.ContentOf(data)
		s.Transfer(f, q.describe(f, first))
	}
	if q.batch == 1 {
		for _, m := range messages {
			send(m, m.data)
		}
		return
	}
	var batches [][]message
	open := map[sender]int{}
	for _, m := range messages {
		i, ok := open[*m.from]
		if !ok || len(batches[i]) == q.batch {
			i, batches = len(batches), append(batches, nil)
			open[*m.from] = i
		}
		batches[i] = append(batches[i], m)
	}
	for _, batch := range batches {
		parts := make([][]byte, len(batch))
		for i, m := range batch {
			parts[i] = m.data
		}
		send(batch[0], bytes.Join(parts, q.delimiter))
	}
}
