package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"millrace.dev/millrace/runtime/component"
)

const (
	// A trigger waits firstPoll for a message, and nextPoll for each further batch.
	firstPoll, nextPoll = 250 * time.Millisecond, 10 * time.Millisecond
	// These bound how long a trigger holds up a stop or a rebalance.
	maxGathering, requestLimit = 2 * time.Second, 5 * time.Second
)

type consumer struct {
	subscription
	unpacker
	log       *slog.Logger
	gathering time.Duration
	maxBytes  int64

	// mu keeps idle from ending the membership during a trigger.
	mu     sync.Mutex
	member *member
	idle   *time.Timer
	// waitingSince is when the consumer last found nothing without knowing that there is nothing.
	waitingSince time.Time
	fault        error
}

func (k form) newConsumer(c *component.Config) (component.Processor, error) {
	p := &consumer{
		subscription: newSubscription(c, k.cluster(c, k != current && c.Bool("honor-transactions"))),
		unpacker:     k.newUnpacker(c), log: c.Log,
		gathering: min(c.Duration("Max Uncommitted Time"), maxGathering), maxBytes: 16 << 20,
	}
	if k == current && c.Has("Max Uncommitted Size") {
		p.maxBytes = c.Size("Max Uncommitted Size")
	}
	return p, nil
}

// Trigger joins the group, rather than Start, because a member that is not run,
// as on a worker that is not the primary, would keep partitions from one that is.
func (p *consumer) Trigger(ctx context.Context, s component.Session) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.member == nil {
		if p.member, err = p.join(p.log); err != nil {
			return err
		}
		p.waitingSince, p.fault = time.Time{}, nil
		p.idle = time.AfterFunc(p.cluster.MaxPollInterval, p.leave)
	}
	defer p.idle.Reset(p.cluster.MaxPollInterval)

	m := p.member
	messages, err := p.gather(ctx, m.client)
	if len(messages) == 0 {
		defer m.client.AllowRebalance()
		return p.wait(ctx, s, err)
	}
	p.note(err)
	p.waitingSince = time.Time{}
	s.AfterRollback(func() {
		defer m.client.AllowRebalance()
		m.rewind(messages)
	})
	s.AfterSync(func(ctx context.Context) error {
		defer m.client.AllowRebalance()
		m.advance(messages)
		if err := m.commit(ctx); err != nil {
			p.log.Warn("Could not commit offsets yet; if their partitions move first, messages will be read again", "error", err)
		}
		return nil
	})
	stored, err := p.unpack(ctx, s, messages)
	if err == nil && !stored {
		s.Continue() // there were only markers and tombstones, and more may follow
	}
	return err
}

// gather polls for as long as messages keep coming and fit.
func (p *consumer) gather(ctx context.Context, client *kgo.Client) (messages []*kgo.Record, err error) {
	var size int64
	var until time.Time
	for wait := firstPoll; ; wait = nextPoll {
		poll, cancel := context.WithTimeout(ctx, wait)
		fetches := client.PollRecords(poll, p.cluster.MaxPollRecords-len(messages))
		fetches.EachError(func(topic string, partition int32, cause error) {
			switch {
			case topic != "":
				err = fmt.Errorf("topic %s, partition %d: %w", topic, partition, cause)
			case !errors.Is(cause, poll.Err()):
				err = cause
			}
		})
		cancel()
		if until.IsZero() {
			until = time.Now().Add(p.gathering)
		}
		for m := range fetches.RecordsAll() {
			messages, size = append(messages, m), size+int64(len(m.Value))
		}
		if p.bundle == nil || fetches.Empty() || len(messages) >= p.cluster.MaxPollRecords || size >= p.maxBytes || time.Now().After(until) {
			return messages, err
		}
	}
}

// wait deals with a poll that brought nothing. That means that there is nothing
// only if the member has its partitions and stands at the end of each.
func (p *consumer) wait(ctx context.Context, s component.Session, err error) error {
	if p.waitingSince.IsZero() {
		p.waitingSince = time.Now()
	}
	overdue, done := time.Since(p.waitingSince) > p.cluster.Timeout, false
	if err == nil {
		done, err = p.member.caughtUp(ctx, overdue)
	}
	refusal, refused := errors.AsType[*kerr.Error](err)
	switch {
	case done:
		p.waitingSince = time.Time{}
	case err == nil && overdue:
		return fmt.Errorf("the group %s at %s has given this consumer no partitions yet", p.group, brokers(p.cluster))
	case overdue, refused && needsOperator(refusal):
		return fmt.Errorf("reading from Kafka at %s: %w", brokers(p.cluster), err)
	case err != nil:
		s.Yield()
		fallthrough
	default:
		s.Continue()
	}
	p.note(err)
	return nil
}

// needsOperator tells the refusals that waiting does not cure.
func needsOperator(err *kerr.Error) bool {
	switch err {
	case kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState, kerr.InvalidSessionTimeout,
		kerr.GroupAuthorizationFailed, kerr.TopicAuthorizationFailed, kerr.InconsistentGroupProtocol, kerr.InvalidTopicException:
		return true
	}
	return false
}

// note logs the first of a run of faults.
func (p *consumer) note(err error) {
	if err != nil && p.fault == nil {
		p.log.Warn("Cannot read from Kafka just now", "brokers", brokers(p.cluster), "error", err)
	}
	p.fault = err
}

func (p *consumer) Stop(context.Context) error {
	p.leave()
	return nil
}

func (p *consumer) leave() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.member != nil {
		p.idle.Stop()
		p.member.leave()
		p.member = nil
	}
}
