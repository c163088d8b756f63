package java

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // the worker's image may have no zone files
)

const maxOffset = 18 * 3600

var (
	// regions holds the zones loaded so far, of which there are a few hundred at most.
	regions      sync.Map
	regionSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Z][\w+-]+(/[A-Z][\w+-]*)*$`) })
)

// Zone is ZoneId.of. It takes a region (Europe/Paris), an offset (Z, +2, -0330, +05:45), or an offset after
// UTC, GMT or UT. Abbreviations such as PST are refused, as in Java.
func Zone(id string) (*time.Location, error) {
	if zone := findZone(id); zone != nil {
		return zone, nil
	}
	return nil, fmt.Errorf("%s is not a time zone; use a name such as UTC or America/New_York, or an offset such as +05:30", Excerpt(id))
}

func findZone(id string) *time.Location {
	switch id {
	case "UTC":
		return time.UTC
	case "Z", "UT":
		return time.FixedZone(id, 0)
	case "EST", "MST", "HST", "ROC", "Local", "Factory": // which Go has and Java has not
		return nil
	}
	if cached, ok := regions.Load(id); ok {
		zone, _ := cached.(*time.Location)
		return zone
	}
	if sign := strings.IndexAny(id, "+-"); sign >= 0 && slices.Contains([]string{"", "UTC", "GMT", "UT"}, id[:sign]) {
		return offsetZone(id[:sign], id[sign:])
	}
	if !regionSyntax().MatchString(id) {
		return nil
	}
	zone, err := time.LoadLocation(strings.Clone(id))
	if err != nil {
		return nil
	}
	regions.Store(zone.String(), zone)
	return zone
}

func offsetZone(prefix, offset string) *time.Location {
	if len(offset) == len("+1") {
		offset = offset[:1] + "0" + offset[1:]
	}
	seconds, size := scanOffset(offset, strings.Contains(offset, ":"), false, true)
	switch {
	case size != len(offset) || max(seconds, -seconds) > maxOffset:
		return nil
	case seconds == 0:
		return time.FixedZone(cmp.Or(prefix, "Z"), 0)
	}
	return time.FixedZone(string(appendOffset([]byte(prefix), seconds, offsetWithColons)), seconds)
}

// AtZone reads the clock and calendar of wall, which must be in UTC, as a time in zone. As in Java, a time
// that the zone skips moves forward by the length of the gap, and one that it repeats is the first of the two.
// time.Date promises neither.
func AtZone(wall time.Time, zone *time.Location) time.Time { return atZone(wall, zone, false) }

func atZone(wall time.Time, zone *time.Location, preferLater bool) time.Time {
	if zone == time.UTC {
		return wall
	}
	const day = 24 * 3600
	local := wall.Unix()
	offsetAt := func(unix int64) int64 {
		_, offset := time.Unix(unix, 0).In(zone).Zone()
		return int64(offset)
	}
	offset, after := offsetAt(local-day), offsetAt(local+day)
	if offset != after && offsetAt(local-after) == after && (preferLater || offsetAt(local-offset) != offset) {
		offset = after
	}
	return time.Unix(local-offset, int64(wall.Nanosecond())).In(zone)
}

//go:embed zonenames.txt
var zoneNamesFile string

// A zoneWord is an id or a name by which a text can give its zone.
type zoneWord struct {
	spelling, id string
	season       season
}

// A season is what a zone's name says about daylight saving.
type season uint8

const (
	anySeason season = iota // of an id
	standardTime
	daylightTime
)

type zoneNameTable struct {
	names map[string][]string // the four of a line, by the zone's id
	words map[string]zoneWord // by their spelling in upper case
}

var zoneNames = sync.OnceValue(func() zoneNameTable {
	table := zoneNameTable{map[string][]string{}, map[string]zoneWord{}}
	add := func(word zoneWord) {
		if key := strings.ToUpper(word.spelling); table.words[key].id == "" {
			table.words[key] = word
		}
	}
	for _, id := range []string{"Z", "UT", "UTC", "GMT"} {
		add(zoneWord{id, id, anySeason})
	}
	for line := range strings.Lines(zoneNamesFile) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		columns := strings.Split(line, "|")
		names, ids := columns[:4], strings.Fields(columns[4])
		for i, name := range names {
			add(zoneWord{name, ids[0], standardTime + season(i/2)})
		}
		for _, id := range ids {
			table.names[id] = names
			add(zoneWord{id, id, anySeason})
		}
	}
	return table
})

// zoneID returns the name of t's zone. The system's zone has none unless TZ is set.
func zoneID(t time.Time) string {
	id := t.Location().String()
	if id == "Local" {
		id, _ = t.Zone()
	}
	return id
}

// appendZoneName appends a name such as PDT or Pacific Daylight Time; a generic one is PT or Pacific Time.
func appendZoneName(dst []byte, t time.Time, long, generic bool) []byte {
	id := zoneID(t)
	names, ok := zoneNames().names[id]
	switch {
	case !ok && strings.Contains(id, "/"):
		_, offset := t.Zone()
		return appendOffset(append(dst, "GMT"...), offset, offsetWithColons)
	case !ok:
		return append(dst, id...)
	case generic && long:
		return append(dst, strings.Replace(names[1], " Standard", "", 1)...)
	case generic && strings.HasPrefix(id, "America/"):
		return append(dst, strings.Replace(names[0], "ST", "T", 1)...)
	}
	column := 0
	if long {
		column++
	}
	if t.IsDST() && !generic {
		column += 2
	}
	return append(dst, names[column]...)
}

// scanZone finds the longest zone that s starts with: an id or, if names is set, a name as well.
func scanZone(s string, names, anyCase bool) (zone *time.Location, named season, size int) {
	var buf [48]byte // which the longest name fits
	upper := buf[:copy(buf[:], s)]
	for i, c := range upper {
		if isLetter(c) {
			upper[i] &^= 'a' - 'A'
		}
	}
	sign := bytes.IndexAny(upper, "+-")
	for size := len(upper); size > 0; size-- {
		word, ok := zoneNames().words[string(upper[:size])]
		if !ok && sign >= 0 && sign <= len("Etc/GMT") && size > sign && isDigit(s[size-1]) { // perhaps an offset
			word = zoneWord{spelling: s[:size], id: s[:size]}
			if anyCase && sign <= len("GMT") {
				word.id = string(upper[:size])
			}
		}
		if word.id == "" || !anyCase && word.spelling != s[:size] {
			continue
		}
		if !names && word.season != anySeason { // though some names, such as CET, are ids too
			word = zoneWord{id: word.spelling}
		}
		if zone := findZone(word.id); zone != nil {
			return zone, word.season, size
		}
	}
	return nil, anySeason, 0
}

// seasonOffset returns the offset that zone has in that season of a year, whatever the day.
func seasonOffset(zone *time.Location, year int, named season) int {
	_, january := midnight(year, 1, 1).In(zone).Zone()
	_, july := midnight(year, 7, 1).In(zone).Zone()
	if named == daylightTime {
		return min(january, july) + max(january-july, july-january, 3600)
	}
	return min(january, july)
}
