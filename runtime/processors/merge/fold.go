package merge

import (
	"io"
	"slices"
	"strconv"

	"millrace.dev/millrace/runtime/component"
)

// foldedAttribute counts the FlowFiles that a folded one stands for. It is
// stored with it, so a restart finds the bin as full as it was.
const foldedAttribute = "millrace.merge.folded"

func entriesIn(f *component.FlowFile) int {
	if text, ok := f.Attributes.Get(foldedAttribute); ok {
		if n, err := strconv.Atoi(text); err == nil && n > 0 {
			return n
		}
	}
	return 1
}

// folder returns a [bin.Packer.Fold] for settings under which merging a bin in
// parts gives the same result as merging it whole, and otherwise nil.
func folder(c *component.Config) func(component.Session, []*component.FlowFile) (*component.FlowFile, error) {
	varies := func(name string) bool { return c.Has(name) && !c.Known(name) }
	if c.Text("Merge Strategy") == defragment || c.Text("Merge Format") != concatFormat ||
		c.Text("Attribute Strategy") == keepUnique || c.Text("Delimiter Strategy") == "Filename" || c.Has("Bin Termination Check") ||
		slices.ContainsFunc([]string{"Header", "Demarcator", "Footer", "Correlation Attribute Name"}, varies) {
		return nil
	}
	demarcator := []byte(c.Text("Demarcator"))
	return func(s component.Session, run []*component.FlowFile) (*component.FlowFile, error) {
		if s.Connected("original") {
			return nil, nil
		}
		content, err := component.Write(s, func(w io.Writer) error { return concatenate(w, run, nil, demarcator, nil) })
		if err != nil {
			return nil, err
		}
		folded, common, entries := run[0], commonAttributes(run), entriesIn(run[0])
		for _, f := range run[1:] {
			entries += entriesIn(f)
			folded.LineageStart = min(folded.LineageStart, f.LineageStart)
			s.Remove(f)
		}
		folded.Content, folded.Attributes = content, component.Attributes{}
		for _, a := range common {
			folded.Set(a.key, a.value)
		}
		folded.Set(foldedAttribute, strconv.Itoa(entries))
		if a, ok := s.(component.Absorber); ok {
			a.Absorbed(folded, run[1:])
		}
		return folded, nil
	}
}
