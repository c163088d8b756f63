package kafka

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/text/encoding"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
)

// An unpacker makes FlowFiles of messages.
type unpacker struct {
	labels
	// bundle takes messages that may share a FlowFile. It is nil if each has its own.
	bundle func(ctx context.Context, s component.Session, messages []*kgo.Record) (stored bool, err error)
}

// labels make attributes of what comes with a message's value.
type labels struct {
	form         form
	shared       component.Attributes
	keyEncoding  string
	byKey        bool
	headerNames  *java.Regex
	headerPrefix string
	// headerCharset is nil for hexadecimal digits.
	headerCharset encoding.Encoding
}

func (k form) newUnpacker(c *component.Config) unpacker {
	u := unpacker{labels: labels{
		form: k, keyEncoding: c.Text("Key Attribute Encoding"), byKey: c.Bool("Separate By Key"),
		headerCharset: component.Parsed(c, "Header Encoding", java.Charset),
	}}
	if strings.TrimSpace(c.Text("Header Name Pattern")) != "" {
		u.headerNames = component.Parsed(c, "Header Name Pattern", component.ParseRegex)
	}
	var shared component.FlowFile
	shared.Set("path", "./")
	shared.Set("kafka.consumer.offsets.committed", c.Text("Commit Offsets"))
	if k != current {
		shared.Set("kafka.consumer.id", c.Text("Group ID"))
	} else if u.headerPrefix = c.Text("Header Name Prefix"); c.Text("Header Format") == "hex" {
		u.headerCharset = nil
	}
	u.shared = shared.Attributes
	switch k.strategy(c) {
	case "DEMARCATOR":
		u.bundle = demarcated{u.labels, c.Text("Message Demarcator")}.bundle
	case "RECORD":
		u.bundle = newRecordBundler(c, u.labels).bundle
	}
	return u
}

// unpack transfers FlowFiles for messages, and reports whether there were any.
func (u unpacker) unpack(ctx context.Context, s component.Session, messages []*kgo.Record) (stored bool, err error) {
	type likeness struct {
		partition
		attributes string
	}
	var bundles [][]*kgo.Record
	index := map[likeness]int{}
	var from partition
	var origin *component.FlowFile
	for _, m := range messages {
		at := partition{m.Topic, m.Partition}
		switch {
		case m.Attrs.IsControl():
		case u.bundle == nil:
			if at != from {
				from, origin = at, u.origin(m)
			}
			s.Transfer(named(u.whole(origin, m)), "success")
			stored = true
		default:
			like := likeness{at, u.distinction(m)}
			i, seen := index[like]
			if !seen {
				i, index[like], bundles = len(bundles), len(bundles), append(bundles, nil)
			}
			bundles[i] = append(bundles[i], m)
		}
	}
	for _, bundle := range bundles {
		some, err := u.bundle(ctx, s, bundle)
		if err != nil {
			return false, err
		}
		stored = stored || some
	}
	return stored, nil
}

// distinction returns what messages have to agree in to share a FlowFile.
func (l labels) distinction(m *kgo.Record) string {
	var text []byte
	if l.byKey && m.Key != nil {
		text = fmt.Appendf(text, "%q", m.Key)
	}
	for _, header := range m.Headers {
		if l.wants(header) {
			text = fmt.Appendf(text, ",%q=%q", header.Key, header.Value)
		}
	}
	return string(text)
}

// origin returns a FlowFile with the attributes that all of m's partition shares.
func (l labels) origin(m *kgo.Record) *component.FlowFile {
	f := component.NewFlowFile()
	f.Attributes = l.shared
	f.Set("kafka.topic", m.Topic)
	f.Set("kafka.partition", strconv.Itoa(int(m.Partition)))
	return f
}

// beginning returns an empty FlowFile that begins with m.
func (l labels) beginning(origin *component.FlowFile, m *kgo.Record, withKey bool) *component.FlowFile {
	f := origin.Child()
	for _, header := range m.Headers {
		if l.wants(header) {
			f.Set(l.headerPrefix+header.Key, l.headerText(header))
		}
	}
	if len(m.Headers) > 0 && l.headerNames != nil {
		// A header that an earlier hop copied must not pass for this message's place.
		f.Set("kafka.topic", m.Topic)
		f.Set("kafka.partition", strconv.Itoa(int(m.Partition)))
	}
	f.Set("kafka.offset", strconv.FormatInt(m.Offset, 10))
	f.Set("kafka.timestamp", strconv.FormatInt(m.Timestamp.UnixMilli(), 10))
	if key, shown := l.keyText(m); shown && withKey {
		f.Set("kafka.key", key)
	}
	return f
}

// whole returns the FlowFile of a single message.
func (l labels) whole(origin *component.FlowFile, m *kgo.Record) *component.FlowFile {
	f := l.beginning(origin, m, true)
	// The copy keeps one waiting FlowFile from holding on to a whole fetch.
	f.Content = component.ContentOf(bytes.Clone(m.Value))
	f.Set("kafka.header.count", strconv.Itoa(len(m.Headers)))
	if m.Value == nil {
		f.Set("kafka.tombstone", "true")
	}
	return f
}

// spanning returns an empty FlowFile for the messages from first to last.
func (l labels) spanning(first, last *kgo.Record) *component.FlowFile {
	f := named(l.beginning(l.origin(first), first, l.byKey || l.form != current && first == last))
	f.Set("kafka.max.offset", strconv.FormatInt(last.Offset, 10))
	return f
}

// named gives f the usual filename, unless a header has given it one.
func named(f *component.FlowFile) *component.FlowFile {
	if _, has := f.Attribute("filename"); !has {
		f.Set("filename", f.ID.String())
	}
	return f
}

func (l labels) wants(header kgo.RecordHeader) bool {
	if l.headerNames == nil || header.Value == nil {
		return false
	}
	// A name on which the pattern runs out of time is not one that it was written for.
	matches, _ := l.headerNames.Matches(header.Key)
	return matches
}

func (l labels) headerText(header kgo.RecordHeader) string {
	if l.headerCharset == nil {
		return hex.EncodeToString(header.Value)
	}
	text, _ := l.headerCharset.NewDecoder().Bytes(header.Value) // a decoder replaces what it cannot read
	return string(text)
}

func (l labels) keyText(m *kgo.Record) (text string, shown bool) {
	switch {
	case m.Key == nil || l.keyEncoding == "do-not-add":
		return "", false
	case l.keyEncoding == "hex":
		return hex.EncodeToString(m.Key), true
	}
	return strings.ToValidUTF8(string(m.Key), "\uFFFD"), true
}

// demarcated joins messages' values.
type demarcated struct {
	labels
	demarcator string
}

func (d demarcated) bundle(_ context.Context, s component.Session, messages []*kgo.Record) (bool, error) {
	values := make([][]byte, len(messages))
	for i, m := range messages {
		values[i] = m.Value
	}
	f := d.spanning(messages[0], messages[len(messages)-1])
	f.Content = component.ContentOf(bytes.Join(values, []byte(d.demarcator)))
	f.Set("kafka.count", strconv.Itoa(len(messages)))
	s.Transfer(f, "success")
	return true, nil
}
