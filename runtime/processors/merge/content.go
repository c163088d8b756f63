package merge

import (
	"fmt"
	"io"
	"strconv"
	"sync/atomic"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/processors/merge/bin"
)

type mergeContent struct {
	defragment               bool
	correlation, termination *expression.Template
	insertion                string
	format                   format
	attributes               func([]*component.FlowFile) []attribute
}

func newMergeContent(c *component.Config) (component.Processor, error) {
	p := &mergeContent{
		defragment:  c.Text("Merge Strategy") == defragment,
		correlation: c.Expression("Correlation Attribute Name"),
		termination: c.Expression("Bin Termination Check"),
		insertion:   c.Text("FlowFile Insertion Strategy"),
		attributes:  commonAttributes,
	}
	if c.Text("Attribute Strategy") == keepUnique {
		p.attributes = uniqueAttributes
	}
	limits := bin.Limits{
		MinEntries: c.Int("Minimum Number of Entries"), MaxEntries: c.Int("Maximum Number of Entries"),
		MinSize: c.Size("Minimum Group Size"), MaxSize: c.Size("Maximum Group Size"),
		MaxAge: c.Duration("Max Bin Age"), MaxBins: c.Int("Maximum Number of Bins"), Defragment: p.defragment,
	}
	if c.Has("Maximum Group Size") {
		limits.MaxSize = max(limits.MaxSize, 1) // 0 B is a limit too
	}
	var err error
	p.format, err = formatOf(c)
	return &bin.Packer{Limits: limits, Log: c.Log, Place: p.place, Merge: p.merge, Fold: folder(c)}, err
}

func (p *mergeContent) place(f *component.FlowFile) (bin.Place, error) {
	place := bin.Place{Entries: entriesIn(f)}
	if p.defragment {
		place.Group = bin.GroupBy(f, "fragment.identifier")
	}
	if p.correlation != nil {
		name, err := p.correlation.Eval(f)
		if err != nil {
			return place, fmt.Errorf(`property "Correlation Attribute Name": %w`, err)
		}
		place.Group = bin.GroupBy(f, name)
	}
	if p.termination != nil {
		ends, err := p.termination.Eval(f)
		if err != nil {
			return place, fmt.Errorf(`property "Bin Termination Check": %w`, err)
		}
		place.EndsBefore = ends == "true" && p.insertion != lastInBin
		place.EndsAfter = ends == "true" && p.insertion != firstInBin
	}
	return place, nil
}

func (p *mergeContent) merge(s component.Session, b *bin.Bin) error {
	w := s.NewWriter()
	omitted, err := p.format.write(w, b.Files)
	// The writer's own failure comes first: it is no fault of the FlowFiles.
	content, fault := w.Finish()
	if fault != nil {
		return component.Retry(fault)
	} else if err != nil {
		return err
	}

	merged := newResult(b, p.attributes(b.Files))
	merged.Content = content
	if p.format.namedByID {
		merged.Set("filename", merged.ID.String())
	} else {
		merged.Set("filename", filenameOf(b.Files)+p.format.extension)
	}
	merged.Set("mime.type", p.format.mimeType(b.Files))
	merged.Set("merge.count", strconv.Itoa(b.Entries))
	merged.Delete(foldedAttribute)
	merged.Set("merge.reason", string(b.Reason))
	s.Transfer(merged, "merged")

	for _, f := range omitted {
		s.Transfer(f.Clone(), "failure")
	}
	sendOriginals(s, b, merged)
	return nil
}

// newResult returns the empty FlowFile that a bin is to become.
func newResult(b *bin.Bin, inherited []attribute) *component.FlowFile {
	merged := b.Files[0].Child()
	// With no one input as its origin, a retry of one cannot discard the data of the rest.
	merged.Attributes, merged.Origin = component.Attributes{}, component.ParentsOf(b.Files)
	merged.Set("path", "./")
	for _, a := range inherited {
		merged.Set(a.key, a.value)
	}
	merged.Set("merge.bin.age", strconv.FormatInt(time.Since(b.Opened).Milliseconds(), 10))
	for _, f := range b.Files {
		merged.LineageStart = min(merged.LineageStart, f.LineageStart)
	}
	return merged
}

func sendOriginals(s component.Session, b *bin.Bin, merged *component.FlowFile) {
	id := merged.ID.String()
	for _, f := range b.Files {
		f.Set("merge.uuid", id)
		s.Transfer(f, "original")
	}
}

// lastName is the last number given as a filename, by any processor.
var lastName atomic.Int64

func filenameOf(files []*component.FlowFile) string {
	key := "segment.original.filename"
	if len(files) == 1 {
		key = "filename"
	}
	if name, ok := files[0].Attribute(key); ok {
		return name
	}
	// A coarse clock must not give two results the same name.
	for {
		last := lastName.Load()
		if name := max(time.Now().UnixNano(), last+1); lastName.CompareAndSwap(last, name) {
			return strconv.FormatInt(name, 10)
		}
	}
}

// copyContent writes a FlowFile's content, which can fail only by a fault of the store.
func copyContent(w io.Writer, f *component.FlowFile) error {
	_, err := f.Content.WriteTo(w)
	return component.Retry(err)
}
