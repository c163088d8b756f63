package python_test

import (
	"context"
	"errors"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/lookup"
)

type directory struct{}

func (directory) Keys() []string { return []string{lookup.Key} }

func (directory) Lookup(_ context.Context, at lookup.Coordinates, _ *component.FlowFile) (record.Value, error) {
	switch at.Get(lookup.Key).Text() {
	case "text":
		return record.StringValue("found"), nil
	case "record":
		return record.NestedValue(record.New(record.StringSchema("city"), record.StringValue("Oslo"))), nil
	case "down":
		return record.Value{}, component.Retry(errors.New("the directory is down"))
	case "bad":
		return record.Value{}, errors.New("that is no key")
	}
	return record.NullValue(), nil
}

func TestLookup(t *testing.T) {
	t.Parallel()
	service := &component.Definition{
		Type: "Directory", Provides: lookup.ProvidesStrings(),
		NewService: func(*component.Config) (any, error) { return directory{}, nil },
	}
	h := start(t, `
class P(FlowFileTransform):
    def __init__(self, jvm):
        self.jvm = jvm
    def getPropertyDescriptors(self):
        return [PropertyDescriptor("Lookup", controller_service_definition="org.apache.nifi.lookup.StringLookupService")]
    def transform(self, context, flowfile):
        service = context.getProperty("Lookup").asControllerService()
        coordinates = self.jvm.java.util.HashMap()
        coordinates.put(*service.getRequiredKeys(), flowfile.getContentsAsBytes().decode())
        found = service.lookup(coordinates)
        return Result("success", contents=str(found.get()) if found.isPresent() else "absent")
`, props{"Lookup": "d"}, componenttest.Service("d", service, nil))

	out := h.Run(files("text", "down", "record", "bad", "other")...)
	expect(t, out.Contents("success"), []string{"found", "{'city': 'Oslo'}", "absent"})
	expect(t, out.Contents("failure"), []string{"bad"})
	// An outage is no fault of the FlowFile.
	expect(t, h.Pending(), 1)
}
