package access

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

var errUnregistered = errors.New("the Schema Write Strategy names a schema by its id in a registry, and this one has none; " +
	"take the schema from such a registry, or choose another strategy")

// Confluent reads and writes Confluent's wire format: a zero byte and a schema's id.
type Confluent struct{}

func start(f *component.FlowFile, n int64) ([]byte, error) {
	return f.Content.Slice(0, min(n, f.Content.Size())).Bytes()
}

// ReadReference implements [record.ReferenceReader].
func (Confluent) ReadReference(f *component.FlowFile) (record.Identity, int64, error) {
	const size = 5
	header, err := start(f, size)
	if err != nil || len(header) < size || header[0] != 0 {
		return record.Identity{}, 0, errors.Join(err, errors.New("the content does not start with a zero byte and a schema id, as Confluent's format does"))
	}
	return record.Identity{ID: int64(binary.BigEndian.Uint32(header[1:]))}, size, nil
}

// WriteReference implements [record.ReferenceWriter].
func (Confluent) WriteReference(schema *record.Schema) ([]byte, map[string]string, error) {
	if schema.Identity.ID == 0 {
		return nil, nil, errUnregistered
	}
	return binary.BigEndian.AppendUint32([]byte{0}, uint32(schema.Identity.ID)), nil, nil
}

// hortonworks names a schema by id and version in protocol 1, and by the id of
// the version in protocols 2 and 3.
type hortonworks struct {
	inContent bool
	protocol  int
}

func (h hortonworks) ReadReference(f *component.FlowFile) (record.Identity, int64, error) {
	if !h.inContent {
		number := func(key string) int64 {
			text, _ := f.Attribute(key)
			n, _ := strconv.ParseInt(text, 10, 64)
			return n
		}
		identity := record.Identity{ID: number("schema.identifier"), Version: int(number("schema.version")), VersionID: number("schema.version.id")}
		if identity.ID == 0 && identity.VersionID == 0 {
			return identity, 0, fmt.Errorf("%w: the FlowFile has neither schema.identifier nor schema.version.id", record.ErrSchemaNotFound)
		}
		return identity, 0, nil
	}
	header, err := start(f, 13)
	switch be := binary.BigEndian; {
	case len(header) == 13 && header[0] == 1:
		return record.Identity{ID: int64(be.Uint64(header[1:])), Version: int(be.Uint32(header[9:]))}, 13, nil
	case len(header) >= 9 && header[0] == 2:
		return record.Identity{VersionID: int64(be.Uint64(header[1:]))}, 9, nil
	case len(header) >= 5 && header[0] == 3:
		return record.Identity{VersionID: int64(be.Uint32(header[1:]))}, 5, nil
	default:
		return record.Identity{}, 0, errors.Join(err, errors.New("the content does not start with a Hortonworks schema reference"))
	}
}

func (h hortonworks) WriteReference(schema *record.Schema) ([]byte, map[string]string, error) {
	identity, be, header := schema.Identity, binary.BigEndian, []byte{byte(h.protocol)}
	attributes := map[string]string{"schema.protocol.version": strconv.Itoa(h.protocol)}
	switch {
	case h.protocol == 1 && identity.ID != 0:
		header = be.AppendUint32(be.AppendUint64(header, uint64(identity.ID)), uint32(identity.Version))
		attributes["schema.identifier"], attributes["schema.version"] = strconv.FormatInt(identity.ID, 10), strconv.Itoa(identity.Version)
	case h.protocol == 1 || identity.VersionID == 0:
		return nil, nil, errUnregistered
	case h.protocol == 2:
		header = be.AppendUint64(header, uint64(identity.VersionID))
	default:
		header = be.AppendUint32(header, uint32(identity.VersionID))
	}
	if h.inContent {
		return header, nil, nil
	}
	if h.protocol > 1 {
		attributes["schema.version.id"] = strconv.FormatInt(identity.VersionID, 10)
	}
	return nil, attributes, nil
}
