package bin

import (
	"fmt"
	"io"
	"slices"

	"millrace.dev/millrace/runtime/component"
)

// memoryBudget bounds the content that a packer's bins keep in memory. Held
// FlowFiles cause no back pressure, so nothing else does.
const memoryBudget = 16 << 20

// foldRun is how many FlowFiles are folded into one.
const foldRun = 256

// fold folds what has gathered in the open bins. A bin's first FlowFile is left
// alone, since the result takes after it.
func (p *Packer) fold(s component.Session) error {
	for _, b := range p.open {
		for b.folded = max(b.folded, 1); p.Fold != nil && len(b.Files)-b.folded >= foldRun; b.folded++ {
			f, err := p.Fold(s, b.Files[b.folded:][:foldRun])
			if f == nil {
				return err
			}
			b.Files = slices.Replace(b.Files, b.folded, b.folded+foldRun, f)
			b.held, b.spilled = min(b.held, b.folded), min(b.spilled, b.folded)
		}
	}
	return nil
}

// hold keeps the FlowFiles that have joined open bins in this trigger.
func (p *Packer) hold(s component.Session) error {
	var total int64
	for _, b := range p.open {
		for ; b.held < len(b.Files); b.held++ {
			f := b.Files[b.held]
			s.Hold(f)
			if inMemory(f) {
				b.inMemory += f.Content.Size()
			}
		}
		total += b.inMemory
	}
	if total > memoryBudget {
		return p.spill(s)
	}
	return nil
}

func inMemory(f *component.FlowFile) bool {
	blob, _ := f.Content.Stored()
	return blob == nil && f.Content.Size() > 0
}

// spill writes the small contents out as one, and gives each FlowFile its range.
func (p *Packer) spill(s component.Session) error {
	var files []*component.FlowFile
	for _, b := range p.open {
		for _, f := range b.Files[b.spilled:] {
			if inMemory(f) {
				files = append(files, f)
			}
		}
		b.spilled, b.inMemory = len(b.Files), 0
	}
	all, err := component.Write(s, func(w io.Writer) error {
		for _, f := range files {
			if _, err := f.Content.WriteTo(w); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("moving the content of open bins to disk: %w", err)
	}
	var offset int64
	for _, f := range files {
		f.Content = all.Slice(offset, f.Content.Size())
		offset += f.Content.Size()
		s.Hold(f)
	}
	return nil
}
