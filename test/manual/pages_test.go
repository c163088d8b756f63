package manual

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"millrace.dev/millrace/internal/cli"
	"millrace.dev/millrace/runtime/builtin"
)

const root = "../.."

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"millrace": func() { os.Exit(cli.Main(builtin.Registry())) }})
}

// A page is what the tests need of a Markdown file.
type page struct {
	path    string
	anchors map[string]bool
	links   []string
	spans   []string // of code, inside a line
	blocks  []block
}

type block struct {
	language, text string
	line           int
	file           string // the name that its first line gives it
}

var (
	fileComment = regexp.MustCompile(`^# ([\w/.-]+\.(?:yaml|py))\b`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// readManual returns every page by its path from the repository's root.
func readManual(t *testing.T) map[string]*page {
	t.Helper()
	pages := map[string]*page{}
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "examples/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(root, pattern))
		if len(paths) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		for _, path := range paths {
			source, err := os.ReadFile(path)
			must(t, err)
			p := parse(source)
			p.path = strings.TrimPrefix(path, root+"/")
			pages[p.path] = p
		}
	}
	return pages
}

func parse(source []byte) *page {
	p := &page{anchors: map[string]bool{}}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.Heading:
			p.addAnchor(string(n.Lines().Value(source)))
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.CodeSpan:
			p.spans = append(p.spans, string(n.FirstChild().(*ast.Text).Value(source)))
		case *ast.FencedCodeBlock:
			b := block{language: string(n.Language(source)), text: string(n.Lines().Value(source))}
			b.line = bytes.Count(source[:n.Lines().At(0).Start], []byte("\n"))
			if name := fileComment.FindStringSubmatch(b.text); name != nil {
				b.file = name[1]
			}
			p.blocks = append(p.blocks, b)
		}
		return ast.WalkContinue, nil
	})
	return p
}

// addAnchor follows GitHub, which numbers a heading that repeats.
func (p *page) addAnchor(heading string) {
	name := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := name
	for n := 1; p.anchors[anchor]; n++ {
		anchor = fmt.Sprintf("%s-%d", name, n)
	}
	p.anchors[anchor] = true
}

func TestLinksResolve(t *testing.T) {
	pages := readManual(t)
	linked := map[string]bool{"README.md": true}
	for _, p := range pages {
		for _, link := range p.links {
			if strings.HasPrefix(link, "https://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := p.path
			if file != "" {
				target = filepath.Join(filepath.Dir(p.path), file)
				linked[target], linked[filepath.Join(target, "README.md")] = true, true
			}
			if _, err := os.Stat(filepath.Join(root, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", p.path, link)
			} else if anchor != "" && (pages[target] == nil || !pages[target].anchors[anchor]) {
				t.Errorf("%s links to %s, but there is no such heading", p.path, link)
			}
		}
	}
	for path := range pages {
		if !linked[path] {
			t.Errorf("no page links to %s", path)
		}
	}
}
