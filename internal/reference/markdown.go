package reference

import (
	"fmt"
	"strings"

	"millrace.dev/millrace/runtime/component"
)

const generated = "<!-- Generated from the components' definitions by `make generate`. -->\n\n"

// Markdown returns a page for each component, and README.md to list them, by file name.
func Markdown(registry *component.Registry) map[string]string {
	var index strings.Builder
	index.WriteString(generated + "# Components\n\n`millrace explain TYPE` prints the same pages. " +
		"[Compatibility](../compatibility.md) lists the differences from NiFi.\n")
	for _, group := range groups(registry) {
		fmt.Fprintf(&index, "\n## %s\n\n| Type | Summary |\n|---|---|\n", group.title)
		for _, item := range group.items {
			fmt.Fprintf(&index, "| [%s](%[1]s.md) | %s |\n", item.name, cell(item.lines...))
		}
	}
	files := map[string]string{"README.md": index.String()}
	for _, d := range registry.All() {
		files[d.Name()+".md"] = describe(registry, d).markdown()
	}
	return files
}

func (p page) markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s# %s\n\n%s\n\n", generated, p.name, escape(p.summary))
	for _, fact := range p.facts {
		fmt.Fprintf(&b, "- %s\n", escape(fact))
	}
	for _, s := range p.sections {
		fmt.Fprintf(&b, "\n## %s\n\n| %s | Description |\n|---|---|\n", s.title, s.column)
		for _, item := range s.items {
			fmt.Fprintf(&b, "| %s | %s |\n", cell(item.name), cell(item.lines...))
		}
	}
	return b.String()
}

func cell(lines ...string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = escape(line)
	}
	return strings.NewReplacer("|", `\|`, "\n", " ").Replace(strings.Join(escaped, "<br>"))
}

// escape keeps the text outside code spans from being taken as markup.
func escape(text string) string {
	markup := strings.NewReplacer(`\`, `\\`, "<", `\<`, "*", `\*`, "$", `\$`, "[", `\[`)
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = markup.Replace(parts[i])
	}
	return strings.Join(parts, "`")
}
