package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"millrace.dev/millrace/runtime/component"
)

// A window is the most bytes that await confirmation at once, though a larger
// message goes alone. It bounds memory, and the size of a batch on the wire, to
// which a topic's limit on a message applies. The wide one is under the usual
// limit, and the narrow one is the size of Java's batches.
const (
	wideWindow, narrowWindow = 900 << 10, 16 << 10
	// messageOverhead is more than Kafka adds to a message or to a header.
	messageOverhead = 32
)

// A delivery is one FlowFile on its way. It ends confirmed, with an error of its
// own, or with neither if the cluster failed.
type delivery struct {
	file      *component.FlowFile
	count     int
	confirmed bool
	err       error
}

// An attempt is one sending of a delivery's messages.
type attempt struct {
	sent     int
	answered atomic.Int64
	refusal  atomic.Pointer[error]
	// packed: all the messages were sent. err is why they could not be made.
	packed bool
	err    error
}

func (a *attempt) answer(m *kgo.Record, err error) {
	if err != nil {
		a.refusal.CompareAndSwap(nil, new(fmt.Errorf("topic %s: %w", m.Topic, err)))
	}
	a.answered.Add(1)
}

// A producer is one task's client.
type producer struct {
	*packer
	options       []kgo.Opt
	transactional bool
	patience      time.Duration
	window        int

	client   *kgo.Client
	lastDial atomic.Pointer[error]
}

// deliver sends a batch. It returns an error only for a fault of the cluster.
func (p *producer) deliver(ctx context.Context, batch []*delivery) error {
	window, guilty := p.window, false
	for len(batch) > 0 {
		if err := p.round(ctx, batch, window); err != nil {
			// Nobody knows what became of the last request, so the next begins afresh.
			p.close()
			if cause := p.lastDial.Load(); cause != nil && *cause != nil && !errors.Is(err, *cause) {
				err = fmt.Errorf("%w (%w)", err, *cause)
			}
			for _, d := range batch {
				if aboutBatch(d.err) && window > 0 {
					d.err = nil
				}
			}
			return err
		}
		suspects := window > 0 && slices.ContainsFunc(batch, func(d *delivery) bool { return aboutBatch(d.err) })
		batch = slices.DeleteFunc(slices.Clone(batch), func(d *delivery) bool {
			if suspects && aboutBatch(d.err) {
				d.err = nil
			}
			return d.confirmed || d.err != nil
		})
		// Smaller batches, and at last single messages, show which FlowFile is at fault.
		if suspects && window > narrowWindow {
			window = narrowWindow
		} else if suspects {
			window, guilty = 0, true
		}
	}
	if !guilty {
		p.window = window // the topic's limit may be under the wide window
	}
	return nil
}

// round sends each FlowFile once. In a transaction, one that fails part-way
// undoes the others too, and leaves them neither confirmed nor failed.
func (p *producer) round(ctx context.Context, batch []*delivery, window int) error {
	if err := p.begin(ctx); err != nil {
		return err
	}
	attempts := make([]attempt, len(batch))
	outage := p.send(ctx, batch, attempts, window)
	var complete []*delivery
	spoilt := false
	for i, d := range batch {
		a := &attempts[i]
		answered := a.answered.Load() == int64(a.sent)
		switch refusal := a.refusal.Load(); {
		case refusal != nil && !aboutTopic(*refusal) && !aboutBatch(*refusal):
			outage = cmp.Or(outage, *refusal)
		case refusal != nil:
			d.err, spoilt = *refusal, true
		case a.err != nil:
			d.err, spoilt = a.err, spoilt || a.sent > 0
		case a.packed && answered:
			d.count, complete = a.sent, append(complete, d)
		}
	}
	if p.transactional {
		if outage == nil {
			outage = p.within(ctx, func(ctx context.Context) error { return p.client.EndTransaction(ctx, kgo.TransactionEndTry(!spoilt)) })
		}
		if outage != nil || spoilt {
			return outage
		}
	}
	for _, d := range complete {
		d.confirmed = true
	}
	return outage
}

func (p *producer) begin(ctx context.Context) (err error) {
	if p.client == nil {
		if p.client, err = kgo.NewClient(append(slices.Clone(p.options), kgo.WithHooks(p))...); err != nil {
			return err
		}
		// This brings out a refused login, over which a message would only time out.
		if err := p.within(ctx, p.client.Ping); err != nil {
			return err
		}
	}
	if !p.transactional {
		return nil
	}
	// BeginTransaction would wait for the ID with no limit.
	if err := p.within(ctx, func(ctx context.Context) error { _, _, err := p.client.ProducerID(ctx); return err }); err != nil {
		return err
	}
	return p.client.BeginTransaction()
}

// send produces the batch's messages, and waits for their answers.
func (p *producer) send(ctx context.Context, batch []*delivery, attempts []attempt, window int) (outage error) {
	waiting := 0
	for i, d := range batch {
		a := &attempts[i]
		answer := a.answer
		err := p.pack(ctx, d.file, func(m *kgo.Record) error {
			size := payload(m) + messageOverhead*(1+len(m.Headers))
			if waiting > 0 && waiting+size > window {
				if waiting, outage = 0, p.within(ctx, p.client.Flush); outage != nil {
					return outage
				}
			}
			if refusal := a.refusal.Load(); refusal != nil {
				return *refusal
			}
			waiting += size
			a.sent++
			p.client.Produce(ctx, m, answer)
			return nil
		})
		if outage != nil {
			return outage
		}
		a.packed, a.err = err == nil, err
	}
	return p.within(ctx, p.client.Flush)
}

func (p *producer) within(ctx context.Context, request func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, p.patience)
	defer cancel()
	err := request(limited)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("nothing was confirmed within %s", component.FormatDuration(p.patience))
	}
	return err
}

// OnBrokerConnect implements [kgo.HookBrokerConnect], to learn why a wait runs out.
func (p *producer) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	p.lastDial.Store(&err)
}

func (p *producer) close() {
	if p.client != nil {
		p.client.Close()
		p.client = nil
	}
}
