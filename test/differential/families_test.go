//go:build differential

package differential

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/componenttest"
)

var (
	save  = flag.Bool("save", false, "rewrite the vectors and descriptors in testdata from NiFi's answers")
	scale = flag.Int("scale", 1, "generate this many times as many cases")
)

// savedPerGroup keeps the vectors quick to replay.
const savedPerGroup = 4

func TestFamilies(t *testing.T) {
	for _, name := range sortedKeys(families) {
		t.Run(name, func(t *testing.T) {
			g := generate(name)
			var vectors strings.Builder
			whole := 0
			for _, group := range g.groups {
				t.Run(group.name, func(t *testing.T) {
					if lines, ok := runGroup(t, g, group); ok {
						if whole++; g.saved == nil || g.saved.MatchString(group.name) {
							vectors.WriteString(lines)
						}
					}
				})
			}
			if *save && whole < len(g.groups) {
				fmt.Printf("The vectors of %s are not saved: every case of it has to run and pass.\n", name)
			} else if *save && vectors.Len() > 0 {
				must(t, os.WriteFile(filepath.Join(vectorsDir, name+".jsonl"), []byte(vectors.String()), 0o644))
			}
		})
	}
}

// runGroup checks a group's cases, up to the third that fails. It returns the
// lines of its vectors, and whether every case ran and passed.
func runGroup(t *testing.T, g *generator, group group) (string, bool) {
	n := group.n
	if n > 1 {
		n *= *scale
	}
	var vectors []string
	ran := 0
	for i, failures := 0, 0; i < n && failures < 3; i++ {
		passed := t.Run(fmt.Sprint(i), func(t *testing.T) {
			c := g.build(group, i)
			theirs, ours := c.run(t, false)
			if c.judge(t, theirs, ours); !t.Failed() {
				ran++
			}
			if v, ok := c.vector(group.name, theirs, ours); ok && len(vectors) < savedPerGroup {
				vectors = append(vectors, jsonLine(v))
			}
		})
		if !passed {
			failures++
		}
	}
	return strings.Join(vectors, ""), ran == n
}

// judge fails the test unless the answers agree, or differ as declared.
func (c *Case) judge(t *testing.T, theirs, ours answer) {
	t.Helper()
	if c.Known != "" {
		requireRow(t, c.Known)
	}
	lines, declared := c.differences(theirs, ours), cmp.Or(c.Known, c.Newer)
	switch {
	case declared != "" && len(lines) > 0:
		t.Logf("as declared (%s): %s", declared, lines[0])
		return
	case declared != "":
		lines = []string{"the answers agree, though a difference is declared: " + declared}
	case len(lines) == 0 && theirs.invalid != c.Invalid:
		lines = []string{fmt.Sprintf("settings refused: %v on both sides, but the case has Invalid: %v", theirs.invalid, c.Invalid)}
	case len(lines) == 0:
		return
	case len(lines) > 6:
		lines = append(lines[:6], fmt.Sprintf("and %d more", len(lines)-6))
	}
	for _, side := range [][2]string{{"NiFi", theirs.log}, {"Millrace", ours.log}} {
		if side[1] != "" {
			lines = append(lines, fmt.Sprintf("%s said: %.400s", side[0], strings.TrimSpace(side[1])))
		}
	}
	for _, step := range c.Before {
		lines = append(lines, fmt.Sprintf("before: %.600s", strings.TrimSpace(jsonLine([]any{step.Type, step.Properties, step.Inputs, step.Files}))))
	}
	if c.Files != nil {
		lines = append(lines, fmt.Sprintf("files: %.600s", strings.TrimSpace(jsonLine(c.Files))))
	}
	question := componenttest.Vector{Subject: c.subject("{dir}"), Inputs: vectorFiles(c.Inputs[:min(len(c.Inputs), 50)])}
	t.Errorf("%s\ncase: %.1500s", strings.Join(lines, "\n"), jsonLine(question))
}

// vector returns the case with NiFi's answer, less the attributes that vary. It
// reports false if a replay could not check that answer.
func (c *Case) vector(group string, theirs, ours answer) (componenttest.Vector, bool) {
	v := componenttest.Vector{
		Group: group, Subject: c.subject(""), Inputs: vectorFiles(c.Inputs),
		Want: map[string][]componenttest.VectorFile{}, Pending: theirs.pending, Unordered: c.Unordered,
	}
	if c.Files != nil || c.Before != nil || len(c.differences(theirs, ours)) > 0 {
		return v, false
	}
	if theirs.invalid {
		v.Error = "invalid"
	}
	if c.JSON {
		v.Compare = "json"
	}
	given := c.givenUUIDs()
	inputKeys := sortedKeys(times(len(c.Inputs), func(i int) props { return c.Inputs[i].Attributes })...)
	for relationship, files := range theirs.outputs {
		own := c.see(relationship, ours.outputs[relationship], given)
		for i, f := range c.see(relationship, files, given) {
			parsedAlike := c.JSON && c.Normalize == nil && !strings.Contains(f.masked.Content, "<uuid>")
			if f.raw.Content != own[i].raw.Content && !parsedAlike {
				return v, false
			}
			want := componenttest.NewVectorFile(file{Attributes: props{}, Content: f.raw.Content})
			for key, value := range f.raw.Attributes {
				if value == f.masked.Attributes[key] && value == own[i].raw.Attributes[key] {
					want.Attributes[key] = value
				}
			}
			for _, key := range inputKeys {
				_, theyHave := f.raw.Attributes[key]
				if _, weHave := own[i].raw.Attributes[key]; !theyHave && !weHave {
					want.Absent = append(want.Absent, key)
				}
			}
			v.Want[relationship] = append(v.Want[relationship], want)
		}
	}
	return v, len(jsonLine(v)) < 16<<10
}
