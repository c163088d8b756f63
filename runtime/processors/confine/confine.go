// Package confine evaluates paths so that an attribute cannot lead a file out of
// its directory, on any kind of file system. A flow's author may write "..";
// an attribute may not add one.
package confine

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
)

// ErrBlank is the error of a path that comes out blank.
var ErrBlank = errors.New("gave no text; set the attributes that it uses")

// A Path is a property that names a file or a directory.
type Path struct {
	property string
	template *expression.Template
	// climbs is how often it says ".." with no help from attributes.
	climbs int
}

// Property returns the path that a property gives.
func Property(c *component.Config, name string) Path {
	p := Path{property: name, template: c.Expression(name)}
	if p.template == nil {
		p.template = expression.Literal("")
	}
	// An expression that needs its attributes gives no text, and so no climbs.
	bare, _ := p.template.Eval(nil)
	p.climbs = Climbs(bare)
	return p
}

// Eval returns the path for a FlowFile, which may be nil. It is never blank.
func (p Path) Eval(f *component.FlowFile) (string, error) {
	path, err := p.template.Eval(f)
	switch {
	case err != nil:
		return "", fmt.Errorf("property %q: %w", p.property, err)
	case strings.TrimSpace(path) == "":
		return "", fmt.Errorf("property %q %w", p.property, ErrBlank)
	case Climbs(path) > p.climbs:
		return "", fmt.Errorf(`property %q gave %.200q, in which an attribute climbs with ".."`, p.property, path)
	}
	return path, nil
}

// Climbs counts the ".." elements of a path.
func Climbs(path string) (n int) {
	for part := range strings.SplitSeq(filepath.ToSlash(path), "/") {
		if part == ".." {
			n++
		}
	}
	return n
}

// Filename returns the filename attribute as a clean relative path with forward
// slashes, provided that it stays inside the directory to which it is joined.
func Filename(f *component.FlowFile) (string, error) {
	filename, _ := f.Attribute("filename")
	clean := filepath.Clean(filename)
	if !filepath.IsLocal(filename) || clean == "." {
		return "", fmt.Errorf("the filename attribute %.200q does not name a file inside the directory", filename)
	}
	return filepath.ToSlash(clean), nil
}
