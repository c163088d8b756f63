package database

import (
	"errors"
	"regexp"
	"sync"

	"millrace.dev/millrace/runtime/component"
)

var areNames = sync.OnceValue(func() *regexp.Regexp {
	const name = "(?:[\\p{L}\\p{N}_][\\p{L}\\p{N}_$]*|\"[^\"\\\\]+\"|`[^`\\\\]+`|\\[[\\p{L}\\p{N}_ $-]+\\]|\\*)"
	const item = `\s*` + name + `(?:\.` + name + `)*(?i:\s+(?:AS\s+` + name + `|ASC|DESC))?\s*`
	return regexp.MustCompile(`^(?:` + item + `(?:,` + item + `)*|\s*)$`)
})

// Names reads a property that goes into a statement as a table or as columns.
// What the flow's author wrote stands as it is. What depends on a FlowFile may be only names.
func Names(c *component.Config, property string) func(*component.FlowFile) (string, error) {
	written := c.Known(property)
	return component.PerFlowFile(c, property, func(text string) (string, error) {
		if !written && !areNames().MatchString(text) {
			return "", errors.New("it is not a name or a list of names")
		}
		return text, nil
	})
}
