package bin

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"slices"
	"time"

	"millrace.dev/millrace/runtime/component"
)

const (
	// A trigger goes on past the limit on bins until it has minTaken FlowFiles,
	// so that sets which arrive together are complete before any is evicted. It
	// stops once what it has taken fills maxTakenBytes of memory.
	batchSize, minTaken = 250, 1000
	maxTakenBytes       = 64 << 20
	flowFileBytes       = 400

	// A bin at its minimum closes when nothing has come for quietTime, which
	// outlasts the gaps between the batches of a stream. Past longestWait it
	// closes as soon as the queue is empty, so a trickle does not keep it open.
	quietTime, longestWait = 20 * time.Millisecond, time.Second

	// maxRefusals is how many FlowFiles in a row may fail to fit before a bin
	// that has reached its minimum counts as full.
	maxRefusals = 5
)

// A Packer is a [component.Holder] that merges bins. Its processor must be
// Serial, and have a relationship called failure.
type Packer struct {
	Limits Limits
	Log    *slog.Logger
	// Place sorts a FlowFile. An error fails it.
	Place func(*component.FlowFile) (Place, error)
	// Merge settles every FlowFile of a closed bin, or none. An error sends them
	// all to failure or, if it is marked by [component.Retry], rolls back.
	Merge func(component.Session, *Bin) error
	// Fold, if set, may turn a run of a bin's FlowFiles into one that stands for
	// them all, and remove the rest. It keeps a large bin small in memory. It
	// returns nil to leave them as they are; an error rolls back.
	Fold func(s component.Session, run []*component.FlowFile) (*component.FlowFile, error)

	// open holds the bins, oldest first. Within a trigger it has closed ones too.
	open   []*Bin
	groups map[string][]*Bin
	merged recentGroups
}

// Trigger takes what is queued, and merges the bins that are ready.
func (p *Packer) Trigger(_ context.Context, s component.Session) error {
	now := time.Now()
	taken, drained := p.take(s, now)
	p.closeReady(now, func(b *Bin) bool { return drained && (taken == 0 || now.Sub(b.Opened) >= longestWait) })
	if p.excess() > 0 {
		// No more can be taken in, so there is no use in waiting for it.
		if !slices.ContainsFunc(p.open, closed) {
			p.evict(1)
		}
		if p.excess() > 0 {
			p.closeReady(now, waitedEnough)
		}
		p.evict(p.excess())
	}
	if err := p.mergeClosed(s, now); err != nil {
		return err
	}
	p.wake(s, time.Now())
	if err := p.fold(s); err != nil {
		return err
	}
	return p.hold(s)
}

// take bins FlowFiles. It returns how many, and whether it emptied the queue.
func (p *Packer) take(s component.Session, now time.Time) (taken int, drained bool) {
	for memory := int64(0); memory < maxTakenBytes && (taken < minTaken || len(p.open) <= p.Limits.MaxBins); {
		batch := s.Get(batchSize)
		if len(batch) == 0 {
			return taken, true
		}
		taken += len(batch)
		for _, f := range batch {
			if memory += flowFileBytes; inMemory(f) {
				memory += f.Content.Size()
			}
			place, err := p.Place(f)
			if err == nil {
				err = p.add(f, place, now)
			}
			if err != nil {
				s.Fail(f, err)
			}
		}
	}
	return taken, false
}

// Flush merges every bin.
func (p *Packer) Flush(_ context.Context, s component.Session) error {
	now := time.Now()
	p.closeReady(now, waitedEnough)
	for _, b := range p.open {
		p.close(b, Timeout)
	}
	return p.mergeClosed(s, now)
}

// Reset forgets every bin.
func (p *Packer) Reset() { p.open, p.groups, p.merged = nil, nil, recentGroups{} }

func (p *Packer) add(f *component.FlowFile, place Place, now time.Time) error {
	size, maxSize := f.Content.Size(), p.maxSize()
	if size > maxSize {
		p.open = append(p.open, &Bin{Files: []*component.FlowFile{f}, Entries: place.Entries, Opened: now, Reason: Oversized})
		return nil
	}
	var index string
	if p.Limits.Defragment {
		if index, _ = f.Attribute("fragment.index"); index == "" && p.Limits.KeepArrival {
			index = f.ID.String()
		} else if index == "" {
			return errors.New("the FlowFile has no fragment.index attribute, which Defragment needs")
		}
	}
	if place.EndsBefore && len(p.groups[place.Group]) > 0 {
		p.close(p.groups[place.Group][0], Terminated)
	}

	var b *Bin
	for _, candidate := range p.groups[place.Group] {
		if _, repeated := candidate.indexes[index]; !repeated && !place.EndsBefore && size <= maxSize-candidate.size {
			b = candidate
			break
		}
		candidate.refusals++
	}
	if b == nil {
		b = p.openBin(place.Group, now)
	}
	b.Files, b.Entries, b.size, b.refusals = append(b.Files, f), b.Entries+place.Entries, b.size+size, 0
	if p.Limits.Defragment {
		b.addFragment(f, index, now)
	}

	switch {
	case place.EndsAfter:
		p.close(b, Terminated)
	case b.size >= maxSize:
		p.close(b, MaxBytes)
	case b.Entries >= b.maxEntries:
		p.close(b, MaxEntries)
	}
	return nil
}

func (p *Packer) maxSize() int64 {
	if p.Limits.Defragment {
		return math.MaxInt64
	}
	return cmp.Or(p.Limits.MaxSize, math.MaxInt64)
}

func (p *Packer) openBin(group string, now time.Time) *Bin {
	b := &Bin{Opened: now, group: group, minEntries: p.Limits.MinEntries, maxEntries: cmp.Or(p.Limits.MaxEntries, math.MaxInt)}
	if p.Limits.Defragment {
		b.minEntries, b.maxEntries, b.indexes = math.MaxInt, math.MaxInt, map[string]struct{}{}
		if p.merged.has(group) {
			b.repeatedAt = now
		}
	}
	if p.groups == nil {
		p.groups = map[string][]*Bin{}
	}
	p.open, p.groups[group] = append(p.open, b), append(p.groups[group], b)
	return b
}

func closed(b *Bin) bool { return b.Reason != "" }

func (p *Packer) close(b *Bin, reason Reason) {
	if closed(b) {
		return
	}
	b.Reason = reason
	if p.groups[b.group] = slices.DeleteFunc(p.groups[b.group], closed); len(p.groups[b.group]) == 0 {
		delete(p.groups, b.group)
	}
}

func (p *Packer) atMinimum(b *Bin) bool {
	return b.Entries >= b.minEntries && b.size >= p.Limits.MinSize
}

// deadline returns when b times out, if it does.
func (p *Packer) deadline(b *Bin) (time.Time, bool) {
	if p.Limits.MaxAge > 0 {
		return b.Opened.Add(p.Limits.MaxAge), true
	}
	return b.repeatedAt.Add(repeatPatience), b.repeats()
}

func waitedEnough(*Bin) bool { return true }

// closeReady closes the bins that are too old, and those at their minimum that have waited.
func (p *Packer) closeReady(now time.Time, waited func(*Bin) bool) {
	for _, b := range p.open {
		if p.atMinimum(b) && (waited(b) || b.refusals > maxRefusals) {
			p.close(b, Minimum)
		} else if deadline, ok := p.deadline(b); ok && !now.Before(deadline) {
			p.close(b, Timeout)
		}
	}
}

// excess returns how many more bins are open than may be.
func (p *Packer) excess() int {
	n := 0
	for _, b := range p.open {
		if !closed(b) {
			n++
		}
	}
	return n - cmp.Or(p.Limits.MaxBins, n)
}

// evict closes n bins: those of repeated fragments first, and then the oldest.
func (p *Packer) evict(n int) {
	for _, repeats := range []bool{true, false} {
		for _, b := range p.open {
			if n > 0 && !closed(b) && b.repeats() == repeats {
				p.close(b, Evicted)
				n--
			}
		}
	}
}

func (p *Packer) mergeClosed(s component.Session, now time.Time) error {
	for _, b := range p.open {
		if !closed(b) {
			continue
		}
		err := p.merge(s, b, now)
		if _, retry := errors.AsType[*component.RetryError](err); retry {
			return err
		}
		if err != nil {
			// One message for the bin, where Session.Fail would log one for each FlowFile.
			p.Log.Error("a bin cannot be merged, and goes to failure", "error", err, "flowFiles", len(b.Files), "uuid", b.Files[0].ID)
			for _, f := range b.Files {
				s.Transfer(f, "failure")
			}
		}
	}
	p.open = slices.DeleteFunc(p.open, closed)
	return nil
}

func (p *Packer) merge(s component.Session, b *Bin, now time.Time) error {
	if !p.Limits.Defragment {
		return p.Merge(s, b)
	}
	if err := b.sortFragments(p.Limits.KeepArrival); err != nil {
		return err
	}
	if err := p.Merge(s, b); err != nil {
		return err
	}
	if p.merged.add(b.group) {
		for _, other := range p.groups[b.group] {
			other.repeatedAt = now
		}
	}
	return nil
}

// wake asks for the next trigger at which a bin could close with no new FlowFile.
func (p *Packer) wake(s component.Session, now time.Time) {
	var next time.Time
	for _, b := range p.open {
		deadline, ok := p.deadline(b)
		if p.atMinimum(b) {
			deadline, ok = now.Add(quietTime), true
		}
		if ok && (next.IsZero() || deadline.Before(next)) {
			next = deadline
		}
	}
	if !next.IsZero() {
		s.WakeAt(next)
	}
}
