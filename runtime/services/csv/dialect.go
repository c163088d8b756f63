// Package csv reads and writes delimited text as records.
//
// A dialect holds the special characters of one format. The scanner splits rows
// by it, as views of the input, and the reader gives their cells types. Before
// that, the first rows are looked at for what people's files often have: another
// separator, or a title above the header.
package csv

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
)

// A dialect's special characters are "" where it has none.
type dialect struct {
	separator, quote, escape, comment string
	null, newline                     string
	// trim removes the space around cells.
	trim bool
	// controls makes the escape character give line breaks and tabs, as in \n.
	controls bool
	// blankRows makes an empty line a row of one cell.
	blankRows bool
}

const custom = "custom"

func preset(name string) dialect {
	switch name {
	case "tdf":
		return dialect{separator: "\t", quote: `"`, newline: "\r\n", trim: true}
	case "mysql":
		return dialect{separator: "\t", escape: `\`, null: `\N`, newline: "\n", controls: true, blankRows: true}
	case "informix-unload":
		return dialect{separator: "|", quote: `"`, escape: `\`, newline: "\n", controls: true}
	case "informix-unload-csv":
		return dialect{separator: ",", quote: `"`, newline: "\n"}
	default:
		return dialect{separator: ",", quote: `"`, newline: "\r\n", blankRows: true}
	}
}

func ifCustom(properties ...component.Property) []component.Property {
	for i := range properties {
		properties[i].DependsOn = component.When("CSV Format", custom)
	}
	return properties
}

func dialectProperties() []component.Property {
	special := func(name, initial, description string, parse func(string) (string, error)) component.Property {
		return component.Property{
			Name: name, Default: initial, Description: description,
			Expressions: component.FlowFileAttributes, Validate: component.Parses("usable", parse),
		}
	}
	return append([]component.Property{
		{
			Name: "CSV Format", Required: true, Default: custom, Description: "A well-known dialect, or custom to describe one in the other properties.",
			Choices: []component.Choice{
				component.Labelled(custom, "Custom Format", ""), component.Labelled("rfc-4180", "RFC 4180", ""), component.Labelled("excel", "Microsoft Excel", ""),
				component.Labelled("tdf", "Tab-Delimited", ""), component.Labelled("mysql", "MySQL Format", ""), component.Labelled("informix-unload", "Informix Unload", ""),
				component.Labelled("informix-unload-csv", "Informix Unload Escape Disabled", ""),
			},
		},
		{
			Name: "Character Set", Aliases: []string{"csvutils-character-set"}, Required: true, Default: "UTF-8",
			Validate: component.CharacterSet, Description: "The encoding of the text. In reading, a byte-order mark overrides it.",
		},
	}, ifCustom(
		special("Value Separator", ",", `The character between values. Java's escapes, such as \t, work.`, character),
		special("Quote Character", `"`, "The character around a value that holds special characters.", character),
		special("Escape Character", `\`, "Takes the meaning from a separator, a quote or itself. Empty means none.", optionalCharacter),
		special("Comment Marker", "", "A line that starts with this character is a comment.", optionalCharacter),
		component.Property{Name: "Null String", Description: "The text that stands for a null."},
		component.Property{
			Name: "Record Separator", Default: `\n`, Validate: component.NonEmpty,
			Description: "What ends a row in writing. In reading, any line break does.",
		},
		component.Flag("Trim Fields", "true", "Whether to remove the space around values. Space inside quotes is kept in reading."),
	)...)
}

func unescape(text string) string {
	if plain, err := java.Unescape(text); err == nil && len(text) > 1 {
		return plain
	}
	return text
}

func character(text string) (string, error) {
	if text = unescape(text); utf8.RuneCountInString(text) != 1 || text == "\n" || text == "\r" {
		return "", errors.New("it must be one character, and not a line break")
	}
	return text, nil
}

func optionalCharacter(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	return character(text)
}

// dialectOf returns the dialect that the properties give for each FlowFile.
func dialectOf(c *component.Config) func(*component.FlowFile) (dialect, error) {
	if format := c.Text("CSV Format"); format != custom {
		return func(*component.FlowFile) (dialect, error) { return preset(format), nil }
	}
	fixed := dialect{null: unescape(c.Text("Null String")), newline: unescape(c.Text("Record Separator")), trim: c.Bool("Trim Fields")}
	if c.Text("Null String") == `\N` {
		fixed.null = `\N`
	}
	// As in NiFi, an expression that gives nothing leaves the default.
	read := func(name, initial string) func(*component.FlowFile) (string, error) {
		return component.PerFlowFile(c, name, func(text string) (string, error) {
			if text == "" {
				return initial, nil
			}
			return character(text)
		})
	}
	separator, quote := read("Value Separator", ","), read("Quote Character", `"`)
	escape, comment := read("Escape Character", ""), read("Comment Marker", "")
	return func(f *component.FlowFile) (dialect, error) {
		d := fixed
		var errs [5]error
		d.separator, errs[0] = separator(f)
		d.quote, errs[1] = quote(f)
		d.escape, errs[2] = escape(f)
		d.comment, errs[3] = comment(f)
		if d.escape == d.quote {
			d.escape = ""
		}
		if d.separator != "" && slices.Contains([]string{d.quote, d.escape, d.comment}, d.separator) {
			errs[4] = fmt.Errorf("the Value Separator %q is also the quote, escape or comment character; change one", d.separator)
		}
		return d, errors.Join(errs[:]...)
	}
}
