package lookup

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

// KeyValue looks keys up in its own properties.
var KeyValue = &component.Definition{
	Type:     "org.apache.nifi.lookup.SimpleKeyValueLookupService",
	Summary:  "Looks a key up among the service's own properties.",
	Dynamic:  &component.Property{Name: "A key", Expressions: component.Environment, Description: "Its value."},
	Provides: ProvidesStrings(),
	NewService: func(c *component.Config) (any, error) {
		t := table{}
		for _, key := range c.Dynamic() {
			t[key] = record.StringValue(c.Text(key))
		}
		return t, nil
	},
}

// A table is a Service that never changes.
type table map[string]record.Value

func (table) Keys() []string { return []string{Key} }

func (t table) Lookup(_ context.Context, at Coordinates, _ *component.FlowFile) (record.Value, error) {
	return t[at.Get(Key).Text()], nil
}

// checkEvery is how long a file's table may lag behind it.
const checkEvery = time.Second

// A fileTable reads its file again when that changes, as a mounted ConfigMap does.
type fileTable struct {
	path  string
	parse func([]byte) (table, error)
	log   *slog.Logger

	current   atomic.Pointer[table]
	nextCheck atomic.Int64
	reading   sync.Mutex
	version   os.FileInfo
}

func newFileTable(c *component.Config, property string, parse func([]byte) (table, error)) (*fileTable, error) {
	t := &fileTable{path: c.Resources(property)[0].Value, parse: parse, log: c.Log}
	return t, t.refresh()
}

func (*fileTable) Keys() []string { return []string{Key} }

func (t *fileTable) Lookup(ctx context.Context, at Coordinates, f *component.FlowFile) (record.Value, error) {
	if now := time.Now().UnixNano(); now >= t.nextCheck.Load() && t.reading.TryLock() {
		t.nextCheck.Store(now + int64(checkEvery))
		if err := t.refresh(); err != nil {
			t.log.Error("keeping the lookup table as it was", "error", err)
		}
		t.reading.Unlock()
	}
	return t.current.Load().Lookup(ctx, at, f)
}

func (t *fileTable) refresh() error {
	info, err := os.Stat(t.path)
	if err != nil || t.version != nil && os.SameFile(info, t.version) && info.ModTime().Equal(t.version.ModTime()) && info.Size() == t.version.Size() {
		return err
	}
	data, err := component.Resource{Kind: component.File, Value: t.path}.Read(context.Background())
	if err != nil {
		return err
	}
	t.version = info
	parsed, err := t.parse(data)
	if err != nil {
		return fmt.Errorf("%s: %w", t.path, err)
	}
	t.current.Store(&parsed)
	return nil
}
