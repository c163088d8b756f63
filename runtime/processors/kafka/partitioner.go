package kafka

import (
	"math"

	"github.com/twmb/franz-go/pkg/kgo"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
)

// anyPartition marks a message that asks for no partition. Any other number is
// taken modulo the topic's partitions, which only the client knows.
const anyPartition = -1

// hashed returns the partition that a Java hash code asks for.
func hashed(hash int32) int32 { return max(hash, -hash) }

// A partitioner gives a message the partition it asks for, and leaves the rest to another.
type partitioner struct{ kgo.Partitioner }

func newPartitioner(class string) partitioner {
	if class == inTurn {
		return partitioner{kgo.RoundRobinPartitioner()}
	}
	return partitioner{kgo.UniformBytesPartitioner(16<<10, true, true, nil)}
}

func (p partitioner) ForTopic(topic string) kgo.TopicPartitioner {
	return topicPartitioner{p.Partitioner.ForTopic(topic)}
}

type topicPartitioner struct{ kgo.TopicPartitioner }

func (p topicPartitioner) RequiresConsistency(m *kgo.Record) bool {
	return m.Partition != anyPartition || p.TopicPartitioner.RequiresConsistency(m)
}

func (p topicPartitioner) PartitionByBackup(m *kgo.Record, n int, backlog kgo.TopicBackupIter) int {
	if asked := int64(m.Partition); asked != anyPartition {
		return int(max(asked, -asked) % int64(n)) // the least int32 is still negative
	}
	if adaptive, ok := p.TopicPartitioner.(kgo.TopicBackupPartitioner); ok {
		return adaptive.PartitionByBackup(m, n, backlog)
	}
	return p.Partition(m, n)
}

// hashSelection returns the partition that NiFi picks for what path selects.
func hashSelection(path *recordpath.Path, r *record.Record) (int32, error) {
	fields, err := path.Select(r, nil)
	var sum int32
	for _, f := range fields {
		sum += hashCode(f.Value)
	}
	return hashed(sum), err
}

// hashCode is that of the Java object which holds such a value.
func hashCode(v record.Value) int32 {
	fold := func(bits uint64) int32 { return int32(bits ^ bits>>32) }
	switch v.Kind() {
	case record.Boolean:
		if v.Bool() {
			return 1231
		}
		return 1237
	case record.Byte, record.Short, record.Int:
		return int32(v.Int64())
	case record.Long, record.Date, record.Time, record.Timestamp:
		return fold(uint64(v.Int64()))
	case record.Float:
		return int32(math.Float32bits(float32(v.Float64())))
	case record.Double:
		return fold(math.Float64bits(v.Float64()))
	}
	return java.HashCode(v.Text())
}
