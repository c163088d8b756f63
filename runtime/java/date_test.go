package java

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"millrace.dev/millrace/internal/seeded"
)

const timestampPattern = "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"

func mustZone(t testing.TB, id string) *time.Location {
	t.Helper()
	zone, err := Zone(id)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestDatesRoundTrip(t *testing.T) {
	patterns := []string{timestampPattern, "yyyyMMddHHmmssSSSZ", "EEEE, d MMMM yyyy h:mm:ss.SSS a XX", "yyyy-DDD kk mm ss SSS XXX"}
	zones := []string{"UTC", "America/St_Johns", "Australia/Lord_Howe", "+05:45"}
	seeded.Check(t, func(rt *rapid.T) {
		p := MustDatePattern(rapid.SampledFrom(patterns).Draw(rt, "pattern"), DateStyle(rapid.IntRange(0, 2).Draw(rt, "style")))()
		want := time.UnixMilli(rapid.Int64Range(0, 1e14).Draw(rt, "millis")).In(mustZone(t, rapid.SampledFrom(zones).Draw(rt, "zone")))
		if got, err := p.Parse(p.Format(want), time.UTC); !got.Equal(want) {
			rt.Fatalf("%s came back as %v, %v", p.Format(want), got, err)
		}
	})
}

func TestZoneNamesParse(t *testing.T) {
	for text, want := range map[string]string{
		"2024-11-03 01:30 EDT":                          "2024-11-03T05:30:00Z",
		"2024-11-03 01:30 EST":                          "2024-11-03T06:30:00Z",
		"2024-07-01 12:00 BST":                          "2024-07-01T11:00:00Z",
		"2024-07-01 12:00 IST":                          "2024-07-01T06:30:00Z",
		"2024-07-01 12:00 central european summer time": "2024-07-01T10:00:00Z",
		"2024-07-01 12:00 Etc/GMT+5":                    "2024-07-01T17:00:00Z",
	} {
		got, err := MustDatePattern("yyyy-MM-dd HH:mm z", LenientDates)().Parse(text, time.UTC)
		if FormatInstant(got) != want {
			t.Errorf("%s: got %v, %v, want %s", text, got, err, want)
		}
	}
}

func TestDateErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"2022-13-01":       "the month must be from 1 to 12, not 13",
		"2022/08/09":       `they differ at "/08/09"`,
		"2022-08":          "it ends too soon",
		"2022-08-09 17:04": `they differ at " 17:04"`,
	} {
		if _, err := MustDatePattern("yyyy-MM-dd", StrictDates)().Parse(text, time.UTC); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestDatesDoNotAllocate(t *testing.T) {
	p, zone, buf := MustDatePattern("yyyy-MM-dd HH:mm:ss.SSS", StrictDates)(), mustZone(t, "Europe/Paris"), make([]byte, 0, 64)
	allocations := testing.AllocsPerRun(100, func() {
		parsed, _ := p.Parse("2022-08-09 17:04:05.120", zone)
		buf = p.Append(buf[:0], parsed)
	})
	if allocations > 0 || string(buf) != "2022-08-09 17:04:05.120" {
		t.Errorf("%v allocations gave %s", allocations, buf)
	}
}

func FuzzDatePattern(f *testing.F) {
	f.Add(timestampPattern, "2022-08-09T17:04:05.120+02:00", uint8(0))
	f.Add("[EEE, ]ppd MMM yy h B zzzz O VV", "Tue,  9 aug 22 5 at night PDT GMT+1 UTC", uint8(1))
	f.Add("YYYY-ww-u G ''S Z", "2022-33-2 AD '7 GMT+02:00", uint8(2))
	f.Fuzz(func(t *testing.T, pattern, text string, style uint8) {
		p, err := CompileDatePattern(pattern, DateStyle(style%3))
		if err != nil {
			return
		}
		parsed, err := p.Parse(text, time.UTC)
		if p.Exists(text, time.UTC); err != nil && err.Error() == "" {
			t.Error("the error has no message")
		}
		if got := string(p.Append([]byte("<"), parsed)); got != "<"+p.Format(parsed) {
			t.Errorf("Append gave %q and Format %q", got, p.Format(parsed))
		}
	})
}

func BenchmarkDates(b *testing.B) {
	const text, layout = "2022-08-09T17:04:05.120+02:00", "2006-01-02T15:04:05.000Z07:00"
	p, buf := MustDatePattern(timestampPattern, StrictDates)(), make([]byte, 0, 64)
	parsed, _ := p.Parse(text, time.UTC)
	for name, run := range map[string]func(){
		"parse":              func() { _, _ = p.Parse(text, time.UTC) },
		"parse/time.Parse":   func() { _, _ = time.Parse(layout, text) },
		"format":             func() { p.Append(buf, parsed) },
		"format/time.Format": func() { parsed.AppendFormat(buf, layout) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run()
			}
		})
	}
}
