package logging_test

import (
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/logging"
)

type props = map[string]string

func TestWhatIsLogged(t *testing.T) {
	attribute, message := logging.LogAttribute, logging.LogMessage
	for _, c := range []struct {
		definition    *component.Definition
		properties    props
		content       string
		want, wantNot string
	}{
		{attribute, nil, "body", `Key: 'fileSize'\n\tValue: '4'\nFlowFile Attribute Map Content\nKey: 'a'\n\tValue: '1'`, "body"},
		{attribute, props{"Log prefix": "order ${a}", "Log FlowFile Properties": "false"}, "", "-----order 1-----", "fileSize"},
		{attribute, props{"Log Level": "warn"}, "", "level=WARN", "level=INFO"},
		{attribute, props{"Log Level": "trace"}, "", "level=DEBUG-4", "level=INFO"},
		{attribute, props{"Attributes to Log": "b, a, token", "Attributes to Ignore": "token", "Output Format": "Single Line"}, "", "{a=1, b=2, entryDate=", "secret"},
		{attribute, props{"attributes-to-log-regex": "b|t.*", "attributes-to-ignore-regex": "tok.*"}, "", `Content\nKey: 'b'\n\tValue: '2'\n--`, "secret"},
		{attribute, props{"Log Payload": "true", "character-set": "windows-1252"}, "caf\xe9", `\ncafé`, "left out"},
		{attribute, props{"Log Payload": "true"}, strings.Repeat("x", 1<<20), "left out", "xxx"},
		{message, props{"log-level": "${level}", "log-prefix": "order: ", "log-message": "got ${a}"}, "", `level=ERROR msg="order: got 1"`, "secret"},
		{message, props{"Log Message": "${forged}"}, "", `x\nlevel=ERROR`, "\nlevel=ERROR"},
		{message, props{"Log Level": "TRACE", "Log Message": "quiet"}, "", "level=DEBUG-4 msg=quiet", "level=INFO"},
	} {
		h := componenttest.New(t, c.definition, c.properties)
		out := h.Run(componenttest.File{
			Attributes: props{"a": "1", "b": "2", "token": "secret", "level": "Error", "forged": "x\nlevel=ERROR"}, Content: c.content,
		})
		if got := out.Contents("success"); len(got) != 1 || got[0] != c.content {
			t.Errorf("%v did not pass the FlowFile on", c.properties)
		}
		if log := h.Log(); !strings.Contains(log, c.want) || strings.Contains(log, c.wantNot) {
			t.Errorf("%v logs %s\nwant %q, and not %q", c.properties, log, c.want, c.wantNot)
		}
	}
}

func TestUnknownLevel(t *testing.T) {
	if !componenttest.Problems(logging.LogMessage, props{"Log Level": "loud"}).HasErrors() {
		t.Error("the level loud was accepted")
	}
	h := componenttest.New(t, logging.LogMessage, props{"Log Level": "${level}"})
	if out := h.Run(componenttest.File{}); len(out) != 0 || h.Pending() != 1 {
		t.Errorf("got %v, with %d pending", out, h.Pending())
	}
}
