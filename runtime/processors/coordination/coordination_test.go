package coordination

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/services/cache"
	"millrace.dev/millrace/runtime/services/cache/cachetest"
)

type (
	table = map[string]string
	file  = componenttest.File
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// routed checks the contents that went to each relationship, with spaces between them.
func routed(t *testing.T, outputs componenttest.Outputs, want table) componenttest.Outputs {
	t.Helper()
	got := table{}
	for relationship, files := range outputs {
		if len(files) > 0 {
			got[relationship] = strings.Join(outputs.Contents(relationship), " ")
		}
	}
	equal(t, got, want)
	return outputs
}

// keyed takes further attributes as names and values in turn.
func keyed(key, content string, more ...string) file {
	f := file{Content: content, Attributes: table{"key": key}}
	for pair := range slices.Chunk(more, 2) {
		f.Attributes[pair[0]] = pair[1]
	}
	return f
}

type starter func(d *component.Definition, properties table) *componenttest.Harness

func on(t *testing.T, m cache.Map, replay bool) starter {
	return func(d *component.Definition, properties table) *componenttest.Harness {
		all := table{"Distributed Cache Service": "cache", "Cache Entry Identifier": "${key}"}
		if d.Property("Release Signal Identifier") != nil {
			all = table{"distributed-cache-service": "cache", "release-signal-id": "${key}"}
		}
		if maps.Copy(all, properties); replay && d.NewProcessor != nil {
			d = componenttest.Replaying(d)
		}
		return componenttest.New(t, d, all, cachetest.Share(m))
	}
}

// evenWithCrashes wants the same of a test whether or not every session is replayed.
func evenWithCrashes(t *testing.T, test func(*testing.T, cache.Map, starter)) {
	for name, replay := range map[string]bool{"once": false, "replayed": true} {
		t.Run(name, func(t *testing.T) {
			m := cachetest.Server(t, nil)
			test(t, m, on(t, m, replay))
		})
	}
}

func TestPutAndFetch(t *testing.T) {
	evenWithCrashes(t, func(t *testing.T, _ cache.Map, start starter) {
		routed(t, start(PutDistributedMapCache, table{"Max cache entry size": "6 B"}).
			Run(keyed("a", "old"), keyed("a", "één"), keyed("b", ""), keyed("b", "toolarge"), keyed("", "nokey")),
			table{"success": "old één", "failure": " toolarge nokey"})
		kept := routed(t, start(PutDistributedMapCache, table{"Cache update strategy": "keeporiginal"}).Run(keyed("a", "één"), keyed("b", "2"), keyed("b", "2")),
			table{"success": "2", "failure": "één 2"})
		equal(t, kept["failure"][0].Attributes["cached"], "false")

		routed(t, start(FetchDistributedMapCache, nil).Run(keyed("a", ""), keyed("c", "as it was"), keyed("a,b", "two"), keyed("c,d", "neither"), keyed("c, ", "blank")),
			table{"success": "één", "not-found": "as it was neither", "failure": "two blank"})
		got := start(FetchDistributedMapCache, table{inAttribute: "v", "Max Length To Put In Attribute": "2"}).Run(keyed("a, b", ""))["success"][0]
		equal(t, []string{got.Attributes["v.a"], got.Attributes["v.b"]}, []string{"éé", "2"})
	})
}

func TestDetectDuplicate(t *testing.T) {
	evenWithCrashes(t, func(t *testing.T, m cache.Map, start starter) {
		h := start(DetectDuplicate, table{"FlowFile Description": "from ${who}"})
		routed(t, h.Run(keyed("a", "1", "who", "me"), keyed("b", "2"), keyed("a", "3"), keyed(" ", "4")), table{"non-duplicate": "1 2", "duplicate": "3", "failure": "4"})
		equal(t, h.Run(keyed("a", "5"))["duplicate"][0].Attributes["original.flowfile.description"], "from me")

		cachetest.Put(t, m, "put", "x")
		routed(t, start(DetectDuplicate, table{"Cache The Entry Identifier": "false"}).Run(keyed("put", "1"), keyed("c", "2"), keyed("c", "3")),
			table{"duplicate": "1", "non-duplicate": "2 3"})
		cachetest.Put(t, m, "by NiFi", "\x00\x00\x01\x00\x00\x00\x00\x00in 2004")
		routed(t, start(DetectDuplicate, table{"Age Off Duration": "1 day"}).Run(keyed("by NiFi", "1"), keyed("by NiFi", "2"), keyed("a", "3")),
			table{"non-duplicate": "1", "duplicate": "2 3"})
	})
}

func TestWaitReleasesOneFlowFileForEachTargetCount(t *testing.T) {
	evenWithCrashes(t, func(t *testing.T, m cache.Map, start starter) {
		notify := start(Notify, table{"Signal Counter Name": "${counter}", "Attribute Cache Regex": "new|both"})
		wait := start(Wait, table{"Target Signal Count": "3"})
		notify.Run(keyed("a", "", "new", "n", "both", "theirs"), keyed("a", "", "counter", "x"))
		cachetest.Want(t, m, []string{"a"}, `{"counts":{"default":1,"x":1},"attributes":{"both":"theirs","new":"n"},"releasableCount":0}`)
		waiting := routed(t, wait.Run(keyed("a", "1", "both", "mine"), keyed("a", "2"), keyed("b", "3")), table{"wait": "1 2 3"})["wait"]

		notify.Run(keyed("a", ""))
		got := routed(t, wait.Run(waiting...), table{"success": "1", "wait": "2 3"})["success"][0].Attributes
		equal(t, []string{got["new"], got["both"], got["wait.counter.default"], got["wait.counter.total"], got[waitStart]}, []string{"n", "mine", "2", "3", ""})
		cachetest.Want(t, m, []string{"a"}, "")
	})
}

func TestAGateOpensAndCloses(t *testing.T) {
	evenWithCrashes(t, func(t *testing.T, _ cache.Map, start starter) {
		notify := start(Notify, table{"Signal Counter Delta": "${delta}"})
		wait := start(Wait, table{"Releasable FlowFile Count": "0", "Signal Counter Name": "default"})
		routed(t, notify.Run(keyed("gate", "open", "delta", "1"), keyed("gate", "bad", "delta", "one")), table{"success": "open", "failure": "bad"})
		routed(t, wait.Run(keyed("gate", "1"), keyed("gate", "2")), table{"success": "1 2"})
		notify.Run(keyed("gate", "close", "delta", "0"))
		routed(t, wait.Run(keyed("gate", "3")), table{"wait": "3"})
	})
}

func TestLargeReleasesAreExact(t *testing.T) {
	evenWithCrashes(t, func(t *testing.T, m cache.Map, start starter) {
		start(Notify, nil).Run(slices.Repeat([]file{keyed("a", "")}, 300)...)
		got := start(Wait, table{"Releasable FlowFile Count": "2", "Wait Buffer Count": "7"}).Run(slices.Repeat([]file{keyed("a", "")}, 700)...)
		equal(t, []int{len(got["success"]), len(got["wait"])}, []int{600, 100})
		cachetest.Want(t, m, []string{"a"}, "")
	})
}

func TestWaitKeepsExpiresAndFails(t *testing.T) {
	m := cachetest.Server(t, nil)
	start := on(t, m, false)
	cachetest.Put(t, m, "other", "no signal")
	wait := start(Wait, table{"Wait Mode": "Keep in the upstream connection"})
	routed(t, wait.Run(keyed("a", "1"), keyed("b", "2"), keyed("a", "3", waitStart, "0"), keyed("a", "4", waitStart, "noon"), keyed("other", "5")),
		table{"expired": "3", "failure": "4 5"})
	start(Notify, nil).Run(keyed("b", ""))
	routed(t, wait.Run(), table{"success": "2"})
	equal(t, wait.Pending(), 1)

	uncounted := start(Wait, table{"Target Signal Count": "${missing}"})
	routed(t, uncounted.Run(keyed("d", "early")), table{"wait": "early"})
	start(Notify, nil).Run(keyed("d", ""))
	routed(t, uncounted.Run(keyed("d", "late")), table{"failure": "late"})

	resting := start(Wait, table{"Wait Penalty Duration": "1 hour"})
	waiting := resting.Run(keyed("c", "6"))["wait"]
	start(Notify, nil).Run(keyed("c", ""))
	routed(t, resting.Run(waiting...), table{})
}

// A flaky map fails once so many changes have been made.
type flaky struct {
	cache.Map
	left int
}

func (f *flaky) Replace(ctx context.Context, changes ...cache.Change) ([]cache.Outcome, error) {
	if f.left--; f.left < 0 {
		return nil, component.Retry(errors.New("down"))
	}
	return f.Map.Replace(ctx, changes...)
}

func TestFlowFilesStayWhileTheCacheIsDown(t *testing.T) {
	start := on(t, &flaky{Map: cachetest.Server(t, nil)}, false)
	for _, d := range []*component.Definition{PutDistributedMapCache, DetectDuplicate, Notify} {
		h := start(d, nil)
		routed(t, h.Run(keyed("a", "1")), table{})
		equal(t, h.Pending(), 1)
	}
}

// A loopedSession gives every FlowFile one uuid, as a loop does.
type loopedSession struct{ component.Session }

func (s loopedSession) Get(limit int) []*component.FlowFile {
	files := s.Session.Get(limit)
	for i, f := range files {
		s.Remove(f)
		files[i] = &component.FlowFile{Attributes: f.Attributes}
	}
	return files
}

type looped struct{ component.Processor }

func (l looped) Trigger(ctx context.Context, s component.Session) error {
	return l.Processor.Trigger(ctx, loopedSession{s})
}

func TestAFlowFileThatComesRoundAgainCountsAgain(t *testing.T) {
	d := *Notify
	d.NewProcessor = func(c *component.Config) (component.Processor, error) {
		p, err := Notify.NewProcessor(c)
		return looped{p}, err
	}
	m := &flaky{Map: cachetest.Server(t, nil), left: 1}
	h := on(t, m, false)(&d, nil)
	h.Run(keyed("a", "")) // Its receipt stays behind.
	m.left = 99
	h.Restart()
	for count := 2; count <= 3; count++ {
		h.Run(keyed("a", ""))
		cachetest.Want(t, m, []string{"a"}, `{"counts":{"default":`+strconv.Itoa(count)+`},"attributes":{},"releasableCount":0}`)
	}
}
