package routing_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/routing"
)

type (
	file  = componenttest.File
	props = map[string]string
)

// files returns one FlowFile for each word, which is its content and its attribute word.
func files(words string) (all []file) {
	for word := range strings.FieldsSeq(words) {
		all = append(all, file{Content: word, Attributes: props{"word": word}})
	}
	return all
}

func expect(t *testing.T, out componenttest.Outputs, relationship, want string) {
	t.Helper()
	if got := strings.Join(out.Contents(relationship), " "); got != want {
		t.Errorf("%s has %q, want %q", relationship, got, want)
	}
}

func TestVectors(t *testing.T) {
	componenttest.Vectors(t, "testdata/vectors.jsonl", routing.RetryFlowFile)
}

func TestDuplicateFlowFile(t *testing.T) {
	out := componenttest.New(t, routing.DuplicateFlowFile, props{"Number of Copies": "${word}"}).Run(files("2 0")...)
	var indexes []string
	for _, f := range out["success"] {
		indexes = append(indexes, f.Content+":"+f.Attributes["copy.index"])
	}
	if want := []string{"2:1", "2:2", "2:0", "0:0"}; !slices.Equal(indexes, want) {
		t.Errorf("got %v, want %v", indexes, want)
	}
}

func TestUpdateCounterLeavesABadDeltaQueued(t *testing.T) {
	h := componenttest.New(t, routing.UpdateCounter, props{"counter-name": "rows", "delta": "${word}"})
	if expect(t, h.Run(files("2 many -1")...), "success", "2 -1"); h.Pending() != 1 {
		t.Errorf("%d are pending", h.Pending())
	}
}

func TestDistributeLoad(t *testing.T) {
	out := componenttest.New(t, routing.DistributeLoad, props{"Number of Relationships": "3", "2": "2"}).Run(files("a b c d e f")...)
	expect(t, out, "1", "a e")
	expect(t, out, "2", "b c f")
	expect(t, out, "3", "d")
	out = componenttest.New(t, routing.DistributeLoad, props{"Number of Relationships": "2", "Distribution Strategy": "overflow"}).Run(files("a b c")...)
	expect(t, out, "1", "a b c")
	if !componenttest.Problems(routing.DistributeLoad, props{"2": "5"}).HasErrors() {
		t.Error("a weight for a relationship that does not exist was accepted")
	}
}

func TestControlRate(t *testing.T) {
	for _, c := range []struct {
		properties props
		input      string
		// each is what goes in each successive minute.
		each []string
	}{
		{props{"Rate Control Criteria": "flowfile count", "Maximum Rate": "2"}, "a b c d e", []string{"a b", "c d", "e"}},
		{props{"Maximum Rate": "3 B"}, "aa bb cccccc d", []string{"aa bb", "cccccc", "", "d"}},
		{props{"Rate Control Criteria": "flowfile count", "Maximum Rate": "1", "Grouping Attribute": "word"}, "a a b", []string{"a b", "a"}},
		{props{"Rate Control Criteria": "attribute value", "Rate Controlled Attribute": "word", "Maximum Rate": "10"}, "7 x 3 1", []string{"7 3", "1"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			h, input := componenttest.New(t, routing.ControlRate, c.properties), files(c.input)
			for _, want := range c.each {
				expect(t, h.Run(input...), "success", want)
				input = nil
				time.Sleep(time.Minute)
			}
		})
	}
	h := componenttest.New(t, routing.ControlRate, props{"Maximum Rate": "1 B", "Rate Exceeded Strategy": "Route to 'rate exceeded'"})
	expect(t, h.Run(files("a b")...), "rate exceeded", "b")
	if !componenttest.Problems(routing.ControlRate, props{"Maximum Rate": "5"}).HasErrors() {
		t.Error("a data rate with no unit was accepted")
	}
}

func TestMonitorActivity(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := componenttest.New(t, routing.MonitorActivity, props{
			"Inactivity Message": "${inactivityDurationMillis}", "Activity Restored Message": "${word}:${inactivityDurationMillis}",
			"Copy Attributes": "true", "Reset State on Restart": "false",
		})
		expect(t, h.Run(files("a")...), "success", "a")
		time.Sleep(4 * time.Minute)
		h.Restart()
		expect(t, h.Run(), "inactive", "")
		time.Sleep(time.Minute)
		expect(t, h.Run(), "inactive", "300000")
		time.Sleep(10 * time.Minute)
		expect(t, h.Run(), "inactive", "")
		expect(t, h.Run(files("b")...), "activity.restored", "b:900000")
	})
}
