package text

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/java"
)

const (
	toEachName   = "Route to each matching Property Name"
	whenAllMatch = "Route to 'matched' if line matches all conditions"
	whenAnyMatch = "Route to 'matched' if lines matches any condition"

	// maxLineGroups bounds the FlowFiles that one input has open at once.
	maxLineGroups = 100_000
)

// RouteText sorts the lines of a text into FlowFiles.
var RouteText = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.RouteText",
	Summary: "Tests each line of the content, and makes one FlowFile of the lines for each relationship.",
	Properties: []component.Property{
		{
			Name: "Routing Strategy", Required: true, Default: toEachName, Choices: component.OneOf(toEachName, whenAllMatch, whenAnyMatch),
			Description: "Whether each condition is a relationship, or they decide together on matched.",
		},
		{
			Name: "Matching Strategy", Required: true,
			Choices: component.OneOf(satisfies, "Starts With", "Ends With", "Contains", "Equals", matchesRegex, containsRegex),
			Description: "What kind of condition the dynamic properties are. An expression sees the line, " +
				"with its ending, as line, and its number as lineNo.",
		},
		characterSetProperty,
		{
			Name: "Ignore Leading/Trailing Whitespace", Required: true, Default: "true", Validate: component.Boolean,
			Description: "Whether a line is trimmed before it is tested. It is passed on whole.",
		},
		{Name: "Ignore Case", Required: true, Default: "false", Validate: component.Boolean, Description: "Whether letter case matters to a condition."},
		{
			Name: "Grouping Regular Expression", Validate: component.RegularExpression,
			Description: "Keeps lines apart unless the groups that this captures from them are the same.",
		},
	},
	Dynamic: &component.Property{
		Name: "A condition's name", Expressions: component.FlowFileAttributes, Validate: component.NonEmpty, Description: "The condition.",
	},
	Check: checkConditions,
	Relationships: []component.Relationship{
		{Name: "original", Description: "The input, unchanged."},
		{Name: "unmatched", Description: "The lines that meet no condition, or not all that they must."},
	},
	Routes: func(c *component.Config) []component.Relationship {
		if c.Text("Routing Strategy") == toEachName {
			return dynamicRoutes(c)
		}
		return []component.Relationship{{Name: "matched", Description: "The lines that meet the conditions."}}
	},
	Attributes: map[string]string{
		"RouteText.Route": "The relationship that the FlowFile took.",
		"RouteText.Group": "The groups captured from its lines, separated by a comma and a space.",
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		r := &lineRouter{
			charset: charsetOf(c), strategy: c.Text("Routing Strategy"), trim: c.Bool("Ignore Leading/Trailing Whitespace"),
			grouping: component.Parsed(c, "Grouping Regular Expression", component.ParseRegex), names: c.Dynamic(),
		}
		for _, name := range r.names {
			r.conditions = append(r.conditions, conditionOf(c, name))
		}
		return r, nil
	},
}

type lineRouter struct {
	charset    charset
	strategy   string
	trim       bool
	grouping   *java.Regex
	names      []string
	conditions []condition
}

// A lineSort is one input's lines, on their way into FlowFiles.
type lineSort struct {
	*lineRouter
	session component.Session
	tests   []lineTest
	order   []lineGroup
	writers map[lineGroup]component.Writer
}

type lineGroup struct {
	route, group string
	// grouped tells a line whose captures are empty from one that does not match.
	grouped bool
}

func (r *lineRouter) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	sort := lineSort{lineRouter: r, session: s, writers: map[lineGroup]component.Writer{}}
	for i, condition := range r.conditions {
		test, err := condition(f)
		if err != nil {
			return fmt.Errorf("property %q: %w", r.names[i], err)
		}
		sort.tests = append(sort.tests, test)
	}
	var source io.Reader = f.Content.Reader()
	if !r.charset.isUTF8() {
		source = r.charset.encoding.NewDecoder().Reader(source)
	}
	lines := scanReader(source, int(min(f.Content.Size()+16, windowSize)), component.MaxInMemory)
	for number := 1; ; number++ {
		l, ok := lines.next()
		if !ok {
			break
		}
		if l.size > component.MaxInMemory {
			return fmt.Errorf("line %d is longer than %d MB", number, component.MaxInMemory>>20)
		}
		if err := sort.add(string(lines.text), int(l.ending), number); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	if lines.err != nil {
		return lines.err
	}
	if err := sort.finish(f); err != nil {
		return err
	}
	f.Set("RouteText.Route", "original")
	s.Transfer(f, "original")
	return nil
}

func (s *lineSort) add(whole string, ending, number int) error {
	l := testedLine{text: whole[:len(whole)-ending], whole: whole, number: number}
	if number == 1 {
		l.text = strings.TrimPrefix(l.text, "\ufeff")
	}
	if s.trim {
		l.text = java.Trim(l.text)
	}
	met := 0
	for i, test := range s.tests {
		ok, err := test(l)
		if ok && s.strategy == toEachName && err == nil {
			err = s.write(s.names[i], l)
		}
		if err != nil {
			return err
		}
		if ok {
			met++
		}
	}
	switch {
	case met == 0, s.strategy == whenAllMatch && met < len(s.tests):
		return s.write("unmatched", l)
	case s.strategy != toEachName:
		return s.write("matched", l)
	}
	return nil
}

func (s *lineSort) write(route string, l testedLine) (err error) {
	if !s.session.Connected(route) {
		return nil
	}
	key := lineGroup{route: route}
	if key.group, key.grouped, err = s.groupOf(l.text); err != nil {
		return err
	}
	w := s.writers[key]
	if w == nil {
		if len(s.order) == maxLineGroups {
			return fmt.Errorf("the lines fall into more than %d groups; split the content first", maxLineGroups)
		}
		w = s.session.NewWriter()
		s.writers[key], s.order = w, append(s.order, key)
	}
	_, err = w.WriteString(l.whole)
	return err
}

func (s *lineSort) groupOf(text string) (group string, matched bool, err error) {
	if s.grouping == nil {
		return "", false, nil
	}
	match, err := s.grouping.FindWhole(text)
	var groups []string
	for i := 2; i < len(match); i += 2 {
		groups = append(groups, text[max(match[i], 0):max(match[i+1], 0)])
	}
	return strings.Join(groups, ", "), match != nil, err
}

func (s *lineSort) finish(parent *component.FlowFile) (err error) {
	for _, key := range s.order {
		f := parent.Child()
		if f.Content, err = s.writers[key].Finish(); err == nil && !s.charset.isUTF8() {
			f.Content, err = recode(s.session, f.Content, s.charset.encoder())
		}
		if err != nil {
			return err
		}
		f.Set("RouteText.Route", key.route)
		f.Set("RouteText.Group", key.group)
		s.session.Transfer(f, key.route)
	}
	return nil
}

// A testedLine is text to a condition, and whole, with its ending, to an expression.
type testedLine struct {
	text, whole string
	number      int
}

func (l testedLine) names() expression.Map {
	return expression.Map{"line": l.whole, "lineNo": strconv.Itoa(l.number)}
}
