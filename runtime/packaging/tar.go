package packaging

import (
	"archive/tar"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
)

const (
	attributesEntry = "flowfile.attributes"
	contentEntry    = "flowfile.content"
	// Java's Properties.loadFromXML insists on this document type. Nothing fetches it.
	prologue = xml.Header + `<!DOCTYPE properties SYSTEM "http://java.sun.com/dtd/properties.dtd">` + "\n"
)

type properties struct {
	XMLName xml.Name   `xml:"properties"`
	Entries []property `xml:"entry"`
}

type property struct {
	Key   string `xml:"key,attr"`
	Value string `xml:",chardata"`
}

func writeTar(w io.Writer, f *component.FlowFile) error {
	var document properties
	for key, value := range f.All() {
		if strings.ContainsFunc(key+value, func(c rune) bool { return c < ' ' && c != '\t' && c != '\n' && c != '\r' }) {
			return fmt.Errorf("attribute %q holds a control character, which version 1 packages cannot carry; use version 3", key)
		}
		document.Entries = append(document.Entries, property{key, value})
	}
	text, err := xml.Marshal(document)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(w)
	add := func(name string, content component.Content) error {
		if err := archive.WriteHeader(&tar.Header{Name: name, Size: content.Size(), Mode: 0o644, ModTime: time.Now()}); err != nil {
			return err
		}
		_, err := content.WriteTo(archive)
		return err
	}
	if err := add(attributesEntry, component.ContentOf(append([]byte(prologue), text...))); err != nil {
		return err
	}
	if err := add(contentEntry, f.Content); err != nil {
		return err
	}
	return archive.Close()
}

// skipPadding passes the zeros with which an archive ends.
func (r *Reader) skipPadding() {
	for {
		if next, err := r.source.Peek(1); err != nil || next[0] != 0 {
			return // the caller's own read meets the error again
		}
		_, _ = r.source.Discard(1)
	}
}

func (r *Reader) readTarHeader() (map[string]string, error) {
	archive := tar.NewReader(r.source)
	size, err := expectEntry(archive, attributesEntry)
	if err != nil {
		return nil, err
	}
	if size > MaxAttributeBytes {
		return nil, errTooLarge
	}
	text, err := io.ReadAll(archive)
	if err != nil {
		return nil, err
	}
	var document properties
	if err := xml.Unmarshal(text, &document); err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrMalformed, attributesEntry, err)
	}
	attributes := make(map[string]string, len(document.Entries))
	for _, entry := range document.Entries {
		attributes[entry.Key] = entry.Value
	}
	if size, err = expectEntry(archive, contentEntry); err != nil {
		return nil, err
	}
	r.content = io.LimitedReader{R: archive, N: size}
	return attributes, nil
}

func expectEntry(archive *tar.Reader, name string) (size int64, err error) {
	header, err := archive.Next()
	switch {
	case errors.Is(err, tar.ErrHeader), errors.Is(err, tar.ErrFieldTooLong):
		return 0, fmt.Errorf("%w: it is not a TAR archive, as version 1 is", ErrMalformed)
	case err != nil:
		return 0, err
	case header.Name != name:
		return 0, fmt.Errorf("%w: it has the entry %.80q where %s belongs", ErrMalformed, header.Name, name)
	case header.Typeflag != tar.TypeReg || header.PAXRecords["GNU.sparse.major"]+header.PAXRecords["GNU.sparse.size"] != "":
		// A few bytes of a sparse file can stand for terabytes.
		return 0, fmt.Errorf("%w: %s is not a plain file", ErrMalformed, name)
	}
	return header.Size, nil
}
