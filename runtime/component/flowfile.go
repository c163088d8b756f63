package component

import (
	"encoding/binary"
	"iter"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/google/uuid"
)

// A FlowFile is content with attributes. It is a small value whose parts are
// immutable, so a copy is a snapshot. One that a session hands out is the
// processor's own to change; nothing is stored until it is transferred.
type FlowFile struct {
	// ID is the uuid attribute.
	ID uuid.UUID
	// Content is replaced by assigning to it.
	Content Content
	// Attributes holds every attribute but uuid.
	Attributes Attributes
	// Created and LineageStart are the Unix times, in milliseconds, at which
	// this FlowFile and its oldest ancestor entered the flow.
	Created, LineageStart int64
	// Penalized makes the FlowFile wait out the processor's penalty in the
	// queue that it goes to.
	Penalized bool
	// Origin belongs to the engine. It names the input that this FlowFile is,
	// or descends from. A processor sets it only to the result of [ParentsOf].
	Origin any
}

// Parents is the origin of a FlowFile that was made from several.
type Parents []uuid.UUID

// ParentsOf returns the origin for what is made from files. Provenance shows them
// all, and a failure or retry of one does not discard it.
func ParentsOf(files []*FlowFile) *Parents {
	parents := make(Parents, len(files))
	for i, f := range files {
		parents[i] = f.ID
	}
	return &parents
}

// CoreAttributes are those that NiFi gives a meaning of its own, in its order.
var CoreAttributes = []string{
	"path", "absolute.path", "filename", "uuid", "priority", "mime.type", "discard.reason", "alternate.identifier",
}

// An Absorber is a [Session] that keeps provenance.
type Absorber interface {
	// Absorbed notes that an input which is kept now holds the content of others, which are removed.
	Absorbed(f *FlowFile, others []*FlowFile)
}

// NewFlowFile returns an empty FlowFile with no parent, with NiFi's default
// filename and path.
func NewFlowFile() *FlowFile {
	now := time.Now().UnixMilli()
	f := &FlowFile{ID: NewID(), Created: now, LineageStart: now}
	f.Set("path", "./")
	f.Set("filename", f.ID.String())
	return f
}

// NewID returns a random UUID. It identifies; it is no secret.
func NewID() uuid.UUID {
	var id uuid.UUID
	binary.LittleEndian.PutUint64(id[:], rand.Uint64())
	binary.LittleEndian.PutUint64(id[8:], rand.Uint64())
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return id
}

// Child returns a new, empty FlowFile that inherits f's attributes.
func (f *FlowFile) Child() *FlowFile {
	// Making room once here spares each of many children from doing it.
	f.Attributes = f.Attributes.withRoom(minSlack / 4)
	return &FlowFile{
		ID: NewID(), Attributes: f.Attributes, Origin: f.Origin,
		Created: time.Now().UnixMilli(), LineageStart: f.LineageStart,
	}
}

// Clone returns a child with f's content.
func (f *FlowFile) Clone() *FlowFile {
	clone := f.Child()
	clone.Content = f.Content
	return clone
}

// Attribute returns the value of an attribute, and whether it is set.
func (f *FlowFile) Attribute(key string) (string, bool) {
	if key == "uuid" {
		return f.ID.String(), true
	}
	return f.Attributes.Get(key)
}

// Get returns what an expression sees under a name: an attribute or, failing
// that, fileSize, entryDate or lineageStartDate. A nil FlowFile has nothing.
func (f *FlowFile) Get(key string) (string, bool) {
	if f == nil {
		return "", false
	}
	if value, ok := f.Attribute(key); ok {
		return value, true
	}
	switch key {
	case "fileSize":
		return strconv.FormatInt(f.Content.Size(), 10), true
	case "entryDate":
		return strconv.FormatInt(f.Created, 10), true
	case "lineageStartDate":
		return strconv.FormatInt(f.LineageStart, 10), true
	}
	return "", false
}

// All yields every attribute once, uuid included.
func (f *FlowFile) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		if f != nil && yield("uuid", f.ID.String()) {
			f.Attributes.All()(yield)
		}
	}
}

// Set sets an attribute. As in NiFi, setting uuid has no effect.
func (f *FlowFile) Set(key, value string) {
	if key != "uuid" {
		f.Attributes = f.Attributes.withRoom(1).push(key, value, false)
	}
}

// Delete removes an attribute. As in NiFi, deleting uuid has no effect.
func (f *FlowFile) Delete(key string) {
	if _, ok := f.Attributes.Get(key); ok {
		f.Attributes = f.Attributes.withRoom(1).push(key, "", true)
	}
}
