package listing

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
)

const (
	summaryVersion = 1
	shards         = 1024
)

// A summary is the stored form of what has been listed, in bounded space.
type summary struct {
	summaryHeader
	// old sums up the entries up to the horizon. It is empty if there are none.
	old []tally
	// recent names the entries after the horizon, in ascending order.
	recent []uint64
}

type summaryHeader struct {
	Version uint8
	HasOld  bool
	// Location is a checksum of where the entries are.
	Location        uint32
	HorizonModified int64
	HorizonID       uint64
}

// A tally sums up the entries of one shard.
type tally struct{ Count, Sum uint32 }

func (m mark) shard() int  { return int(m.id % shards) }
func (m mark) sum() uint32 { return uint32(m.id >> 32) }

func tallies(marks []mark) []tally {
	sums := make([]tally, shards)
	for _, m := range marks {
		sums[m.shard()].Count++
		sums[m.shard()].Sum ^= m.sum()
	}
	return sums
}

// summarize encodes sorted marks, naming no more than limit of them.
func summarize(location string, listed []mark, limit int) string {
	header := summaryHeader{Version: summaryVersion, Location: crc32.ChecksumIEEE([]byte(location))}
	var old []tally
	if n := len(listed) - limit; n > 0 {
		header.HasOld, header.HorizonModified, header.HorizonID = true, listed[n-1].modified, listed[n-1].id
		old, listed = tallies(listed[:n]), listed[n:]
	}
	// Both are of a fixed size, which Append cannot refuse.
	data, _ := binary.Append(nil, binary.BigEndian, header)
	data, _ = binary.Append(data, binary.BigEndian, old)
	for _, m := range listed {
		data = binary.BigEndian.AppendUint64(data, m.id)
	}
	return base64.RawStdEncoding.EncodeToString(data)
}

var errUnreadableState = errors.New("the listing's state is damaged, or from a newer Millrace; clear it to list everything again")

// readSummary returns nil if nothing has been listed at this location.
func readSummary(location, text string) (*summary, error) {
	if text == "" {
		return nil, nil
	}
	data, err := base64.RawStdEncoding.DecodeString(text)
	s := &summary{}
	read := func(into any) {
		if err == nil {
			var n int
			n, err = binary.Decode(data, binary.BigEndian, into)
			data = data[n:]
		}
	}
	if read(&s.summaryHeader); s.HasOld {
		s.old = make([]tally, shards)
		read(s.old)
	}
	s.recent = make([]uint64, len(data)/8)
	if read(s.recent); err != nil || len(data) > 0 || s.Version != summaryVersion {
		return nil, errUnreadableState
	}
	if s.Location != crc32.ChecksumIEEE([]byte(location)) {
		return nil, nil
	}
	slices.Sort(s.recent)
	return s, nil
}

func (s *summary) isOld(m mark) bool {
	return s.HasOld && m.compare(mark{s.HorizonModified, s.HorizonID}) <= 0
}

// mayHold reports whether m is named, or is among those that are only summed up.
func (s *summary) mayHold(m mark) bool {
	_, named := slices.BinarySearch(s.recent, m.id)
	return named || s.isOld(m)
}

// confirm takes the sorted marks that mayHold, and removes those that have
// arrived with an old time since the summary was made. A shard that has changed
// without shrinking holds such a one. The sums single it out if it is the
// shard's only change; otherwise the whole shard is listed again, rather than
// lose it.
func (s *summary) confirm(marks []mark) []mark {
	n := slices.IndexFunc(marks, func(m mark) bool { return !s.isOld(m) })
	if n < 0 {
		n = len(marks)
	}
	if n == 0 {
		return marks
	}
	now := tallies(marks[:n])
	isTheOne := func(m mark) bool {
		before, after := s.old[m.shard()], now[m.shard()]
		return after.Count == before.Count+1 && after.Sum^before.Sum == m.sum()
	}
	var explained [shards]bool
	for _, m := range marks[:n] {
		explained[m.shard()] = explained[m.shard()] || isTheOne(m)
	}
	return slices.DeleteFunc(marks, func(m mark) bool {
		before, after := s.old[m.shard()], now[m.shard()]
		return s.isOld(m) && after != before && after.Count >= before.Count && (!explained[m.shard()] || isTheOne(m))
	})
}
