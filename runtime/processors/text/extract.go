package text

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
)

// ExtractText copies what regular expressions capture into attributes.
var ExtractText = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.ExtractText",
	Summary: "Searches the content with regular expressions, and copies what they capture into attributes.",
	Properties: []component.Property{
		characterSetProperty,
		{
			Name: "Maximum Buffer Size", Default: "1 MB", Required: true, Validate: component.DataSize,
			Description: "How much of the start of the content is searched.",
		},
		{
			Name: "Maximum Capture Group Length", Validate: component.PositiveInteger,
			Description: "The number of characters to which a capture is cut. Captures stay whole when this is unset.",
		},
		{
			Name: "Enable Canonical Equivalence", Default: "false", Required: true, Choices: component.OneOf("true", "false"),
			Description: "Whether composed and decomposed forms of a character match each other.",
			Unsupported: "write both forms of each accented character in the pattern, as alternatives",
		},
		component.RequiredFlag("Enable Case-insensitive Matching", "false", "Whether letter case is ignored, as with (?i)."),
		component.RequiredFlag("Permit Whitespace and Comments in Pattern", "false", "Whether spaces and # comments in a pattern are skipped, as with (?x)."),
		component.RequiredFlag("Enable DOTALL Mode", "false", "Whether a dot matches line endings too, as with (?s)."),
		component.RequiredFlag("Enable Literal Parsing of the Pattern", "false", "Whether a pattern is plain text, with no special characters."),
		component.RequiredFlag("Enable Multiline Mode", "false", "Whether ^ and $ match at every line, as with (?m)."),
		component.RequiredFlag("Enable Unicode-aware Case Folding", "false", "Whether ignoring case extends beyond ASCII, as with (?u)."),
		component.RequiredFlag("Enable Unicode Predefined Character Classes", "false", `Whether classes such as \w extend beyond ASCII, as with (?U).`),
		component.RequiredFlag("Enable Unix Lines Mode", "false", "Whether only LF ends a line, as with (?d)."),
		component.RequiredFlag("Include Capture Group 0", "true", "Whether the whole match is kept too."),
		component.RequiredFlag("Enable Repeating Capture Group", "false", "Whether every match is kept, and not only the first.",
			"extract-text-enable-repeating-capture-group", "Enable repeating capture group"),
		component.RequiredFlag("Enable Named Groups", "false", "Whether attributes take the groups' names, and not their numbers. Every group then needs a name.",
			"extract-text-enable-named-groups", "Enable named group support"),
	},
	Dynamic: &component.Property{
		Name: "An attribute's name", Description: "The regular expression whose captures go into that attribute.",
	},
	Relationships: []component.Relationship{
		{Name: "matched", Description: "FlowFiles from which something was captured."},
		{Name: "unmatched", Description: "All others."},
	},
	Attributes: map[string]string{
		"<name>":         "The first group of the first match; with named groups, the whole of that match.",
		"<name>.<n>":     "Group n, where 0 is the whole match. The numbers run on through repeated matches.",
		"<name>.<group>": "A named group. In the matches after the first, .1, .2 and so on are appended.",
	},
	Check: func(c *component.Config) { compileExtractors(c) },
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		p := &extractText{
			log: c.Log, charset: charsetOf(c), extractors: compileExtractors(c),
			bufferSize: c.Size("Maximum Buffer Size"), maxLength: math.MaxInt,
			wholeMatch: c.Bool("Include Capture Group 0"),
			repeat:     c.Bool("Enable Repeating Capture Group"),
			named:      c.Bool("Enable Named Groups"),
		}
		if c.Has("Maximum Capture Group Length") {
			p.maxLength = c.Int("Maximum Capture Group Length")
		}
		return p, nil
	},
}

type extractor struct {
	name  string
	regex *java.Regex
	// keys are the attributes for the groups of the first match.
	keys []string
}

func compileExtractors(c *component.Config) []extractor {
	const maxGroups = 40
	var flags java.Flags
	for name, flag := range map[string]java.Flags{
		"Enable Case-insensitive Matching":            java.CaseInsensitive,
		"Permit Whitespace and Comments in Pattern":   java.Comments,
		"Enable DOTALL Mode":                          java.DotAll,
		"Enable Literal Parsing of the Pattern":       java.Literal,
		"Enable Multiline Mode":                       java.Multiline,
		"Enable Unicode-aware Case Folding":           java.UnicodeCase,
		"Enable Unicode Predefined Character Classes": java.UnicodeCharacterClass,
		"Enable Unix Lines Mode":                      java.UnixLines,
	} {
		if c.Bool(name) {
			flags |= flag
		}
	}
	named := c.Bool("Enable Named Groups")
	var extractors []extractor
	for _, name := range c.Dynamic() {
		regex := component.Parsed(c, name, func(pattern string) (*java.Regex, error) { return java.CompileRegex(pattern, flags) })
		switch {
		case regex == nil:
			continue
		case regex.NumGroups() > maxGroups:
			c.Invalid(name, "has more than %d groups; write (?:...) for those that need not capture", maxGroups)
		case regex.NumGroups() == 0 && !c.Bool("Include Capture Group 0"):
			c.Invalid(name, "captures nothing; add a group, or turn Include Capture Group 0 on")
		case named && slices.Contains(regex.GroupNames()[1:], ""):
			c.Invalid(name, "has a group with no name, and Enable Named Groups is on; write (?<name>...) or (?:...)")
		}
		e := extractor{name: name, regex: regex}
		for group, suffix := range regex.GroupNames() {
			if !named {
				suffix = strconv.Itoa(group)
			}
			e.keys = append(e.keys, name+"."+suffix)
		}
		extractors = append(extractors, e)
	}
	return extractors
}

type extractText struct {
	log                       *slog.Logger
	charset                   charset
	extractors                []extractor
	bufferSize                int64
	maxLength                 int
	wholeMatch, repeat, named bool
	warnOfBuffer, warnOfCut   sync.Once
}

func (p *extractText) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	if f.Content.Size() > p.bufferSize {
		p.warnOfBuffer.Do(func() {
			p.log.Warn("content is larger than the Maximum Buffer Size, and only its start is searched", "uuid", f.ID, "size", f.Content.Size())
		})
	}
	text, err := p.charset.read(f.Content.Slice(0, min(f.Content.Size(), p.bufferSize)))
	if err != nil {
		return err
	}
	if f.Content.Size() > p.bufferSize {
		text = mendEnd(text)
	}
	before := f.Attributes
	for _, e := range p.extractors {
		earlier := 0
		for match, err := range e.regex.All(text) {
			if err != nil {
				return fmt.Errorf("property %q: %w", e.name, err)
			}
			p.capture(f, e, text, match, earlier)
			if earlier++; !p.repeat {
				break
			}
		}
	}
	if f.Attributes == before {
		s.Transfer(f, "unmatched")
	} else {
		s.Transfer(f, "matched")
	}
	return nil
}

// mendEnd puts U+FFFD for a last character that was cut, so that attributes stay text.
func mendEnd(text string) string {
	for at := max(0, len(text)-utf8.UTFMax+1); at < len(text); at++ {
		if !utf8.FullRuneInString(text[at:]) {
			return text[:at] + string(utf8.RuneError)
		}
	}
	return text
}

// capture sets the attributes for a match that has some earlier ones before it.
func (p *extractText) capture(f *component.FlowFile, e extractor, text string, match []int, earlier int) {
	groups := e.regex.NumGroups()
	// With no groups to move the number on, each match takes the place of the last.
	first := earlier == 0 || groups == 0 && !p.named
	for group := range groups + 1 {
		if match[2*group] < 0 || group == 0 && (!first || !p.wholeMatch) {
			continue
		}
		value, key := text[match[2*group]:match[2*group+1]], e.keys[group]
		switch {
		case group == 0 && p.named:
			f.Set(e.name, strings.Clone(value))
			continue
		case value == "":
			continue
		case !first && p.named:
			key += "." + strconv.Itoa(earlier)
		case !first:
			key = e.name + "." + strconv.Itoa(earlier*groups+group)
		}
		// A copy, so that a short capture does not keep a long text in memory.
		value = strings.Clone(p.cut(f, value))
		f.Set(key, value)
		if group == 1 && first && !p.named {
			f.Set(e.name, value)
		}
	}
}

func (p *extractText) cut(f *component.FlowFile, value string) string {
	if len(value) <= p.maxLength || java.Length(value) <= p.maxLength {
		return value
	}
	p.warnOfCut.Do(func() {
		p.log.Warn("a capture was cut to the Maximum Capture Group Length; raise or unset it to keep captures whole", "uuid", f.ID)
	})
	value, _ = java.Substring(value, 0, p.maxLength)
	return value
}
