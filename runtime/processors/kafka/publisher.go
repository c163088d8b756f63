package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/kafka"
)

const (
	// A batch stops growing at either of these.
	batchFiles, batchBytes = 4000, 8 << 20
	// Through an outage this short, FlowFiles keep their order. After it they are
	// penalized like any that are stuck, which is what a flow's status shows.
	briefOutage = time.Minute
)

type publisher struct {
	*packer
	host    *component.Host
	cluster kafka.Cluster
	options []kgo.Opt
	// transactionalID is what each producer's ID begins with, if they use transactions.
	transactionalID string
	transactional   bool
	// rollback keeps every unsent FlowFile in its place. fixedTopic: none chooses its topic.
	rollback, fixedTopic bool

	mu      sync.Mutex
	made    int
	resting []*producer
	// downSince is when the outage began, in Unix nanoseconds, or 0.
	downSince atomic.Int64
}

func (k form) newPublisher(c *component.Config) (component.Processor, error) {
	p := &publisher{
		packer: k.newPacker(c), host: c.Host, cluster: k.cluster(c, false),
		transactional: c.Bool("Transactions Enabled"), transactionalID: c.Text("Transactional ID Prefix"),
		rollback: c.Text("Failure Strategy") == "Rollback",
	}
	p.fixedTopic = c.Known("Topic Name") && (p.records == nil || !p.records.fromRecord)
	codec := map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
		"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	}[c.Text("compression.type")]
	batchLimit := int32(max(p.maxSize, wideWindow) + 64<<10) // with room for Kafka's own fields
	p.options = slices.Concat(p.cluster.Producer, []kgo.Opt{
		kgo.ProducerBatchCompression(codec), kgo.RecordPartitioner(newPartitioner(c.Text("partitioner.class"))),
		kgo.ProducerBatchMaxBytes(batchLimit), kgo.BrokerMaxWriteBytes(max(2*batchLimit, 100<<20)),
	})
	if !p.transactional && c.Text("acks") != "all" {
		p.options = append(p.options, kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite())
	} else if !p.transactional && !p.cluster.Idempotent {
		p.options = append(p.options, kgo.DisableIdempotentWrite())
	}
	return p, nil
}

// Start finds this worker's transactional ID. Using it again after a crash aborts
// the transaction that was open, which would hold up the topic's consumers.
func (p *publisher) Start(ctx context.Context) error {
	if !p.transactional {
		return nil
	}
	const key = "transactional.id"
	var id string
	err := p.host.Inlet.Accept(ctx, func(s component.Session) error {
		state := s.State(component.Local)
		if id, _ = state.Get(key); id == "" {
			id = component.NewID().String()
			state.Set(key, id)
		}
		return nil
	})
	if err == nil {
		p.transactionalID += id
	}
	return component.Retry(err)
}

func (p *publisher) Trigger(ctx context.Context, s component.Session) error {
	var batch []*delivery
	for size := int64(0); len(batch) < batchFiles && size < batchBytes; {
		files := s.Get(len(batch) + 1)
		if len(files) == 0 {
			break
		}
		for _, f := range files {
			batch, size = append(batch, &delivery{file: f}), size+f.Content.Size()
		}
	}
	if len(batch) == 0 {
		return nil
	}
	producer := p.borrow()
	defer p.giveBack(producer)
	outage := producer.deliver(ctx, batch)
	if outage != nil {
		outage = fmt.Errorf("sending to Kafka at %s: %w", brokers(p.cluster), outage)
		p.downSince.CompareAndSwap(0, time.Now().UnixNano())
	} else {
		p.downSince.Store(0)
	}
	p.settle(s, batch, outage)
	return nil
}

func (p *publisher) settle(s component.Session, batch []*delivery, outage error) {
	brief := time.Since(time.Unix(0, p.downSince.Load())) < briefOutage
	var kept error
	for _, d := range batch {
		switch {
		case d.confirmed:
			d.file.Set("msg.count", strconv.Itoa(d.count))
			s.Transfer(d.file, "success")
		case d.err == nil && (brief || p.rollback):
			kept = outage
			s.Requeue(d.file)
		case d.err == nil:
			s.Fail(d.file, component.Retry(outage))
		case p.rollback:
			kept = d.err
			s.Requeue(d.file)
		case p.fixedTopic && aboutTopic(d.err):
			s.Fail(d.file, component.Retry(d.err))
		default:
			s.Fail(d.file, d.err)
		}
	}
	if kept != nil {
		p.host.Log.Error("FlowFiles stay queued, to be sent again", "error", kept)
	}
	if kept != nil || outage != nil || slices.ContainsFunc(batch, func(d *delivery) bool { return component.IsRetry(d.err) }) {
		s.Yield()
	}
}

func aboutTopic(err error) bool {
	return errors.Is(err, kerr.UnknownTopicOrPartition) || errors.Is(err, kerr.TopicAuthorizationFailed) || errors.Is(err, kerr.InvalidTopicException)
}

// aboutBatch tells the refusals that hit every message sent along with the one at fault.
func aboutBatch(err error) bool {
	return errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge) || errors.Is(err, kerr.InvalidRecord)
}

func (p *publisher) borrow() *producer {
	p.mu.Lock()
	defer p.mu.Unlock()
	if n := len(p.resting); n > 0 {
		last := p.resting[n-1]
		p.resting = p.resting[:n-1]
		return last
	}
	p.made++
	made := &producer{packer: p.packer, options: p.options, transactional: p.transactional, patience: p.cluster.AckTimeout, window: wideWindow}
	if p.transactional {
		made.options = append(slices.Clone(p.options), kgo.TransactionalID(p.transactionalID+"-"+strconv.Itoa(p.made)))
	}
	return made
}

func (p *publisher) giveBack(producer *producer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.resting = append(p.resting, producer)
}

func (p *publisher) Stop(context.Context) error {
	for _, producer := range p.resting {
		producer.close()
	}
	return nil
}
