package text_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/text"
)

func TestExtractText(t *testing.T) {
	long := strings.Repeat("0123456789", 200)
	for name, test := range map[string]struct {
		properties properties
		content    string
		want       properties
		logged     string
	}{
		"captures are whole by default": {properties{"x": "(?s)(^.*$)"}, long, properties{"x": long, "x.0": long, "x.1": long}, ""},
		"a limit that is set applies": {
			properties{"x": ".+", "Maximum Capture Group Length": "2"}, "ééé", properties{"x.0": "éé"}, "was cut",
		},
		"only the buffer is searched": {
			properties{"x": ".+", "Maximum Buffer Size": "3 B"}, "abcdef", properties{"x.0": "abc"}, "only its start",
		},
		"repeated named groups, with 1.x keys": {
			properties{"x": `(?<n>\d)!`, "extract-text-enable-named-groups": "true", "Enable repeating capture group": "true"},
			"1! 2!", properties{"x": "1!", "x.n": "1", "x.n.1": "2"}, "",
		},
		"Latin-1": {properties{"x": "f.", "Character Set": "ISO-8859-1"}, "caf\xe9", properties{"x.0": "fé"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			h := componenttest.New(t, text.ExtractText, test.properties)
			got := properties{}
			for _, f := range h.Run(file{Content: test.content})["matched"] {
				for key, value := range f.Attributes {
					if strings.HasPrefix(key, "x") {
						got[key] = value
					}
				}
			}
			if diff := cmp.Diff(test.want, got); diff != "" || !strings.Contains(h.Log(), test.logged) {
				t.Errorf("%s\n%s", diff, h.Log())
			}
		})
	}
}

func TestARunawayExtractionHoldsUpNoOtherFlowFile(t *testing.T) {
	h := componenttest.New(t, text.ExtractText, properties{"x": runaway})
	out := h.Run(file{Content: runawayText}, file{Content: "aac"})
	if len(out["matched"]) != 1 || h.Pending() != 1 || !strings.Contains(h.Log(), "backtracks too much") {
		t.Errorf("%d matched and %d pending; the log is:\n%s", len(out["matched"]), h.Pending(), h.Log())
	}
}
