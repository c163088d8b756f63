package kafka

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/kafka"
)

// Kafka's names for the two ends of a partition, and ours for a position not yet known.
const latest, earliest, unknown = -1, -2, -3

// A subscription is what a consumer reads, and from where.
type subscription struct {
	cluster kafka.Cluster
	group   string
	topics  []string
	pattern *regexp.Regexp
	reset   string
	commits bool
}

func newSubscription(c *component.Config, cluster kafka.Cluster) subscription {
	s := subscription{cluster: cluster, group: c.Text("Group ID"), reset: c.Text("auto.offset.reset"), commits: c.Bool("Commit Offsets")}
	if c.Text("Topic Format") == "pattern" {
		s.pattern = component.Parsed(c, "Topics", topicPattern)
	} else {
		s.topics = component.SplitList(c.Text("Topics"))
	}
	return s
}

type partition struct {
	topic  string
	number int32
}

// A member is one stay in a consumer group. From a poll that brings messages
// until its client's AllowRebalance, its partitions do not change.
type member struct {
	subscription
	client *kgo.Client
	cancel context.CancelFunc
	log    *slog.Logger

	mu sync.Mutex
	// joined: the group has answered. settled: nothing was left at the last look.
	joined, settled, warned bool
	// next is the first offset that is not on disk, for each partition held.
	next map[partition]int64
	// uncommitted is the last message on disk, where the group does not know of it.
	uncommitted map[partition]*kgo.Record
}

func (s subscription) join(log *slog.Logger) (m *member, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	m = &member{subscription: s, cancel: cancel, log: log, next: map[partition]int64{}, uncommitted: map[partition]*kgo.Record{}}
	// An offset that has fallen off the log goes on with the oldest that is left, even under latest.
	start, fallback := kgo.NewOffset().AtStart(), kgo.NewOffset().AtStart()
	switch s.reset {
	case "latest":
		start = start.AtEnd()
	case "none":
		start, fallback = start.AtCommitted(), kgo.NoResetOffset()
	}
	options := slices.Concat(s.cluster.Consumer, []kgo.Opt{
		kgo.WithContext(ctx), kgo.ConsumerGroup(s.group), kgo.ConsumeTopics(s.topics...),
		kgo.ConsumeStartOffset(start), kgo.ConsumeResetOffset(fallback),
		kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll(),
		// A transaction's marker takes up an offset, which has to be passed to reach the end.
		kgo.KeepControlRecords(),
		kgo.OnPartitionsAssigned(m.assigned), kgo.AdjustFetchOffsetsFn(m.position),
		kgo.OnPartitionsRevoked(m.revoked), kgo.OnPartitionsLost(m.revoked),
	})
	if s.pattern != nil {
		options = append(options, kgo.ConsumeTopics(s.pattern.String()), kgo.ConsumeRegex())
	}
	m.mu.Lock() // the callbacks wait for the client
	defer m.mu.Unlock()
	if m.client, err = kgo.NewClient(options...); err != nil {
		cancel()
		return nil, fmt.Errorf("the Kafka client properties do not fit together: %w", err)
	}
	return m, nil
}

func (m *member) assigned(_ context.Context, _ *kgo.Client, added map[string][]int32) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.joined, m.settled = true, false
	for topic, numbers := range added {
		for _, number := range numbers {
			m.next[partition{topic, number}] = unknown
		}
	}
}

func (m *member) revoked(_ context.Context, _ *kgo.Client, lost map[string][]int32) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for topic, numbers := range lost {
		for _, number := range numbers {
			delete(m.next, partition{topic, number})
			delete(m.uncommitted, partition{topic, number})
		}
	}
	m.joined, m.settled = len(m.next) > 0, false
}

// position notes where new partitions begin. It fixes "latest" as a number and
// commits that, or else a crash before the first message is stored would skip
// everything up to the restart.
func (m *member) position(ctx context.Context, offsets map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	starts := map[partition]int64{}
	var open []partition
	for topic, numbers := range offsets {
		for number, offset := range numbers {
			at := partition{topic, number}
			if starts[at] = offset.EpochOffset().Offset; starts[at] == latest {
				open = append(open, at)
			}
		}
	}
	m.mu.Lock()
	client := m.client
	m.mu.Unlock()
	ends, err := m.list(ctx, open, latest)
	var before []*kgo.Record
	for at, end := range ends {
		starts[at], offsets[at.topic][at.number] = end, kgo.NewOffset().At(end)
		before = append(before, &kgo.Record{Topic: at.topic, Partition: at.number, Offset: end - 1, LeaderEpoch: -1})
	}
	if err == nil && m.commits && len(before) > 0 {
		err = client.CommitRecords(ctx, before...)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for at, start := range starts {
		if _, held := m.next[at]; held && err == nil {
			m.next[at] = max(start, 0)
		}
	}
	return offsets, err
}

// list returns the offsets at one end of some partitions.
func (m *member) list(ctx context.Context, partitions []partition, end int64) (map[partition]int64, error) {
	if len(partitions) == 0 {
		return nil, nil
	}
	request := kmsg.NewPtrListOffsetsRequest()
	if m.cluster.ReadCommitted {
		request.IsolationLevel = 1
	}
	for _, at := range partitions {
		asked := kmsg.NewListOffsetsRequestTopicPartition()
		asked.Partition, asked.Timestamp = at.number, end
		// The client regroups these by broker and topic.
		request.Topics = append(request.Topics, kmsg.ListOffsetsRequestTopic{Topic: at.topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{asked}})
	}
	response, err := request.RequestWith(ctx, m.client)
	if err != nil {
		return nil, err
	}
	offsets := map[partition]int64{}
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return nil, fmt.Errorf("topic %s, partition %d: %w", topic.Topic, p.Partition, err)
			}
			offsets[partition{topic.Topic, p.Partition}] = p.Offset
		}
	}
	return offsets, nil
}

// rewind makes the next polls bring messages again.
func (m *member) rewind(messages []*kgo.Record) {
	offsets := map[string]map[int32]kgo.EpochOffset{}
	for _, message := range slices.Backward(messages) {
		if offsets[message.Topic] == nil {
			offsets[message.Topic] = map[int32]kgo.EpochOffset{}
		}
		offsets[message.Topic][message.Partition] = kgo.EpochOffset{Epoch: -1, Offset: message.Offset}
	}
	m.client.SetOffsets(offsets)
}

// advance notes that messages are on disk.
func (m *member) advance(messages []*kgo.Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.settled = false
	for i, last := range messages {
		if i+1 < len(messages) && messages[i+1].Partition == last.Partition && messages[i+1].Topic == last.Topic {
			continue
		}
		at := partition{last.Topic, last.Partition}
		if m.next[at] = last.Offset + 1; m.commits {
			m.uncommitted[at] = &kgo.Record{Topic: last.Topic, Partition: last.Partition, Offset: last.Offset, LeaderEpoch: last.LeaderEpoch}
		}
	}
}

// commit tells the group what is on disk. What it cannot tell, the next call does.
func (m *member) commit(ctx context.Context) error {
	m.mu.Lock()
	last := slices.Collect(maps.Values(m.uncommitted))
	m.mu.Unlock()
	if len(last) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	if err := m.client.CommitRecords(ctx, last...); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.uncommitted)
	return nil
}

// caughtUp reports whether nothing is left to read. It asks the cluster only if
// something has happened since it last said so. Compaction can leave offsets with
// no message at the end of a partition, so after a long silence those do not count.
func (m *member) caughtUp(ctx context.Context, longSilence bool) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	m.mu.Lock()
	joined, settled, next := m.joined, m.settled, maps.Clone(m.next)
	m.mu.Unlock()
	if settled {
		return true, nil
	}
	if !joined {
		return m.lacksTopics(ctx)
	}
	held := slices.Collect(maps.Keys(next))
	starts, startErr := m.list(ctx, held, earliest)
	ends, endErr := m.list(ctx, held, latest)
	if err := cmp.Or(startErr, endErr, m.commit(ctx)); err != nil {
		return false, err
	}
	for at, offset := range next {
		if offset == unknown || max(offset, starts[at]) < ends[at] && !longSilence {
			return false, nil
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.settled = m.joined && maps.Equal(next, m.next)
	return m.settled, nil
}

// lacksTopics reports whether none of the topics exists. The client joins only once one does.
func (m *member) lacksTopics(ctx context.Context) (bool, error) {
	request := kmsg.NewPtrMetadataRequest()
	for _, topic := range m.topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	response, err := m.client.RequestCachedMetadata(ctx, request, 0)
	if err != nil {
		return false, err
	}
	for _, topic := range response.Topics {
		if topic.ErrorCode != kerr.UnknownTopicOrPartition.Code && topic.Topic != nil && (m.pattern == nil || !topic.IsInternal && m.pattern.MatchString(*topic.Topic)) {
			return false, kerr.ErrorForCode(topic.ErrorCode)
		}
	}
	if !m.warned {
		m.warned = true
		m.log.Warn("None of the topics exists yet; reading begins once one does")
	}
	return true, nil
}

// leave gives the partitions back, without waiting long for a cluster that is down.
func (m *member) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), requestLimit)
	defer cancel()
	m.client.AllowRebalance()
	// If this fails, the group drops the member when its session runs out.
	_ = m.client.LeaveGroupContext(ctx)
	m.cancel()
	m.client.Close()
}
