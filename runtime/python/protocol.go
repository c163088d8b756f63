package python

import (
	"encoding/json"
	"strings"
)

// An operation is a request that has no arguments.
type operation struct {
	Op string `json:"op"`
}

type loadRequest struct {
	Op       string   `json:"op"`
	Path     string   `json:"path"`
	Class    string   `json:"class"`
	Keys     []string `json:"keys"`
	ID       string   `json:"id"`
	LogLevel int      `json:"logLevel"`
	// Packages is where to install dependencies. "" installs none.
	Packages string `json:"packages"`
	// Probe asks what dynamic properties are like in general.
	Probe   bool `json:"probe"`
	Offline bool `json:"offline"`
}

// A contextRequest is for validate and schedule.
type contextRequest struct {
	Op       string             `json:"op"`
	Name     string             `json:"name"`
	Settings map[string]setting `json:"settings"`
}

type setting struct {
	// Text is as the flow wrote it.
	Text *string `json:"text,omitempty"`
	// Expression says that evaluating changes it: to Constant, if that is set.
	Expression bool    `json:"expression"`
	Constant   *string `json:"constant,omitempty"`
	Active     bool    `json:"active"`
}

// A transformRequest's body is the content of its inline files.
type transformRequest struct {
	Op    string `json:"op"`
	Files []file `json:"files"`
}

type file struct {
	Attributes map[string]string `json:"attributes"`
	// Evaluated holds what expressions give for this FlowFile, by their text.
	Evaluated map[string]string `json:"evaluated"`
	Size      int64             `json:"size"`
	Inline    bool              `json:"inline"`
}

// A message is the header of a frame from Python: a question, an exception or a reply.
type message struct {
	question
	exception

	Class    *class
	Problems []struct{ Subject, Explanation string }

	// Made is set on a FlowFile's result. The body is its content.
	Made, HasContent bool
	Relationship     string
	Attributes       map[string]string

	// Taken has, for each line of the body, an index into Routes.
	Routes []route
	Taken  []int

	bodySize int64
}

// A route is where some records go.
type route struct {
	Relationship string
	Partition    map[string]string
	KeepsSchema  bool
}

// A question has the fields that its kind, Ask, needs.
type question struct {
	Ask, Property, Text string
	// Current stands for the attributes of the FlowFile in progress.
	Current, Local   bool
	Values, Expected map[string]string
	Coordinates      json.RawMessage
	Offset, Size     int64
}

type answer struct {
	Answer any    `json:"answer"`
	Error  string `json:"error,omitempty"`
}

// An exception is a failure of the processor's code, after which its process can go on.
type exception struct {
	// Summary names the file and the line.
	Summary   string `json:"error"`
	Traceback string
	// Unavailable blames this machine rather than the code.
	Unavailable, MissingModule bool
	// Outage blames a server that is out of reach.
	Outage bool
}

func (e *exception) Error() string { return strings.TrimSpace(e.Summary + "\n" + e.Traceback) }
