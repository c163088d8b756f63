package nifi

import "encoding/json"

// Write returns a flow definition that [Read] reads as f. It holds only what
// the model does, so it is for Millrace and not for NiFi.
func (f *Flow) Write() ([]byte, error) {
	external := map[string]Element{}
	for id, name := range f.External {
		external[id] = Element{ID: id, Name: name}
	}
	return json.MarshalIndent(map[string]any{
		"flowContents": f.Root, "parameterContexts": f.Contexts, "externalControllerServices": external,
	}, "", "  ")
}
