package reference

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"millrace.dev/millrace/runtime/component"
)

const width = 80

// Text describes a component for a terminal.
func Text(registry *component.Registry, d *component.Definition) string {
	p := describe(registry, d)
	var b strings.Builder
	b.WriteString(p.name + "\n")
	wrap(&b, 2, p.summary)
	b.WriteString("\n")
	for _, fact := range p.facts {
		wrap(&b, 2, fact)
	}
	writeSections(&b, p.sections)
	return b.String()
}

// TextIndex lists every component for a terminal.
func TextIndex(registry *component.Registry) string {
	var b strings.Builder
	writeSections(&b, groups(registry))
	return strings.TrimPrefix(b.String(), "\n")
}

func writeSections(b *strings.Builder, sections []section) {
	for _, s := range sections {
		fmt.Fprintf(b, "\n%s\n", strings.ToUpper(s.title))
		for _, item := range s.items {
			wrap(b, 2, item.name)
			for _, line := range item.lines {
				wrap(b, 6, line)
			}
		}
	}
}

func wrap(b *strings.Builder, indent int, text string) {
	line := ""
	for word := range strings.FieldsSeq(text) {
		if line != "" && indent+utf8.RuneCountInString(line+word) > width {
			fmt.Fprintf(b, "%*s%s\n", indent, "", strings.TrimSpace(line))
			line = ""
		}
		line += word + " "
	}
	fmt.Fprintf(b, "%*s%s\n", indent, "", strings.TrimSpace(line))
}
