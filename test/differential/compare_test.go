//go:build differential

package differential

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/trial"
)

// An answer is what one side made of a case.
type answer struct {
	outputs trial.Outputs
	pending int
	invalid bool
	log     string
	cpu     time.Duration
}

var uuids = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// A seen FlowFile is an output as it came, and without what may differ.
type seen struct{ raw, masked file }

// see prepares a relationship's FlowFiles for comparison.
func (c *Case) see(relationship string, files []file, given map[string]bool) []seen {
	mask := func(text string) string {
		if strings.Count(text, "-") < 4 {
			return text
		}
		return uuids.ReplaceAllStringFunc(text, func(id string) string {
			if given[id] {
				return id
			}
			return "<uuid>"
		})
	}
	all := times(len(files), func(i int) seen {
		f := file{Attributes: props{}, Content: files[i].Content}
		maps.Copy(f.Attributes, files[i].Attributes)
		if c.Normalize != nil {
			c.Normalize(relationship, &f)
		}
		for key, value := range f.Attributes {
			if f.Attributes[key] = mask(value); slices.Contains(c.Ignore, key) {
				f.Attributes[key] = "<ignored>"
			}
		}
		if f.Content = mask(f.Content); c.JSON && json.Valid([]byte(f.Content)) {
			var value any
			in := json.NewDecoder(strings.NewReader(f.Content))
			in.UseNumber()
			_ = in.Decode(&value) // it is valid
			f.Content = jsonLine(value)
		}
		return seen{files[i], f}
	})
	if c.Unordered {
		slices.SortStableFunc(all, func(a, b seen) int {
			if order := strings.Compare(a.masked.Content, b.masked.Content); order != 0 {
				return order
			}
			return strings.Compare(fmt.Sprint(a.masked.Attributes), fmt.Sprint(b.masked.Attributes))
		})
	}
	return all
}

// givenUUIDs returns those that are data, and so must come out the same.
func (c *Case) givenUUIDs() map[string]bool {
	given := map[string]bool{}
	for _, id := range uuids.FindAllString(fmt.Sprint(c.Properties, c.Services, c.Inputs, c.Files), -1) {
		given[id] = true
	}
	return given
}

// differences lists how two answers differ, a line for each.
func (c *Case) differences(theirs, ours answer) (lines []string) {
	differ := func(what string, a, b any) {
		lines = append(lines, fmt.Sprintf("%s: NiFi %v, Millrace %v", what, a, b))
	}
	if theirs.invalid != ours.invalid {
		differ("settings refused", theirs.invalid, ours.invalid)
		return lines
	}
	if theirs.pending != ours.pending {
		differ("pending", theirs.pending, ours.pending)
	}
	given := c.givenUUIDs()
	for _, relationship := range sortedKeys(theirs.outputs, ours.outputs) {
		a, b := c.see(relationship, theirs.outputs[relationship], given), c.see(relationship, ours.outputs[relationship], given)
		if len(a) != len(b) {
			differ("FlowFiles in "+relationship, len(a), len(b))
		}
		for i := range min(len(a), len(b)) {
			before := len(lines)
			x, y := a[i].masked, b[i].masked
			if x.Content != y.Content {
				at := mismatch(x.Content, y.Content)
				differ(fmt.Sprintf("%s[%d] content at byte %d", relationship, i, at), excerpt(x.Content, at), excerpt(y.Content, at))
			}
			for _, key := range sortedKeys(x.Attributes, y.Attributes) {
				at := mismatch(x.Attributes[key], y.Attributes[key])
				if v, w := attribute(x, key, at), attribute(y, key, at); v != w {
					differ(fmt.Sprintf("%s[%d] attribute %q", relationship, i, key), v, w)
				}
			}
			if len(a) != len(b) && len(lines) > before {
				break // the rest are out of step
			}
		}
	}
	return lines
}

// mismatch returns the length of the common prefix.
func mismatch(a, b string) (at int) {
	for at < len(a) && at < len(b) && a[at] == b[at] {
		at++
	}
	return at
}

// excerpt quotes the text around a position.
func excerpt(text string, at int) string {
	from, to := max(0, at-30), min(len(text), at+50)
	quoted := fmt.Sprintf("%q", text[from:to])
	if from > 0 {
		quoted = "…" + quoted
	}
	if to < len(text) {
		quoted += "…"
	}
	return quoted
}

func attribute(f file, key string, at int) string {
	if value, ok := f.Attributes[key]; ok {
		return excerpt(value, at)
	}
	return "absent"
}
