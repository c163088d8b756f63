package window_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/jolttransform"
	"millrace.dev/millrace/runtime/processors/query"
	"millrace.dev/millrace/runtime/processors/records"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/window"
	"millrace.dev/millrace/runtime/services/csv"
	"millrace.dev/millrace/runtime/services/json"
)

// A setting is a component with its properties.
type setting struct {
	*component.Definition
	properties map[string]string
}

func set(d *component.Definition, pairs ...string) setting {
	s := setting{d, map[string]string{}}
	for i := 0; i < len(pairs); i += 2 {
		s.properties[pairs[i]] = pairs[i+1]
	}
	return s
}

func (s setting) String() string { return fmt.Sprint(s.Type, s.properties) }

// undivided reads from memory, where there is only one part even for inference.
type undivided struct{ readers record.ReaderFactory }

func (u undivided) NewReader(ctx context.Context, f *component.FlowFile, options record.ReadOptions) (record.Reader, error) {
	data, err := f.Content.Bytes()
	if err != nil {
		return nil, err
	}
	return u.readers.NewReader(ctx, &component.FlowFile{Content: component.ContentOf(data)}, options)
}

// watched notes when it is asked for the whole.
type watched struct {
	record.ReaderFactory
	record.Divider
	whole *atomic.Bool
}

func (w watched) NewReader(ctx context.Context, f *component.FlowFile, options record.ReadOptions) (record.Reader, error) {
	w.whole.Store(true)
	return w.ReaderFactory.NewReader(ctx, f, options)
}

func run(t *testing.T, processor, reader, writer setting, input string, wrap func(record.ReaderFactory) any) componenttest.Outputs {
	wrapped := *reader.Definition
	wrapped.NewService = func(c *component.Config) (any, error) {
		service, err := reader.NewService(c)
		return wrap(service.(record.ReaderFactory)), err
	}
	properties := map[string]string{"Record Reader": "r", "Record Writer": "w"}
	maps.Copy(properties, processor.properties)
	outputs := componenttest.New(t, processor.Definition, properties,
		componenttest.Service("r", &wrapped, reader.properties), componenttest.Service("w", writer.Definition, writer.properties),
	).Run(componenttest.File{Content: input, Attributes: map[string]string{"filename": "input"}})
	for _, files := range outputs {
		for _, f := range files {
			delete(f.Attributes, "uuid")
		}
	}
	return outputs
}

// compare requires the same results in parts as from the whole, and reports whether the parts gave them.
func compare(t *testing.T, processor, reader, writer setting, input string) (divided bool) {
	t.Helper()
	var whole atomic.Bool
	want := run(t, processor, reader, writer, input, func(f record.ReaderFactory) any { return undivided{f} })
	got := run(t, processor, reader, writer, input, func(f record.ReaderFactory) any { return watched{f, f.(record.Divider), &whole} })
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%v\n%v\n%v\nin parts: %.400q\nas a whole: %.400q", processor, reader, writer, got, want)
	}
	return !whole.Load()
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// A syntax lays out rows of an id, a text, a value and some padding.
type syntax struct {
	reader                    setting
	start, row, between, end  string
	texts, values, strayLines []string
}

func syntaxes() (all []syntax) {
	cells := []string{
		"", "7", "-0", "007", "1234567", "1234567890", "12345678901", "1234567890123456", "12345678901234567890", "1.5", "1.25", "0.1",
		"1.10", "1234567.125", "0.12345678901234567890", "1e2", "1.5E+06", "true", "FALSE", "x", " 5", `" 5"`, " ", "2024-02-29", "+1", "NaN",
	}
	for _, reader := range []setting{
		set(csv.Reader), set(csv.Reader, "Trim Fields", "false"), set(csv.Reader, "Date Format", "yyyy-MM-dd", "Comment Marker", "#"),
		set(csv.Reader, "CSV Format", "rfc-4180"), set(csv.Reader, "CSV Format", "informix-unload-csv"),
		set(csv.Reader, "Schema Access Strategy", "csv-header-derived"),
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			all = append(all, syntax{
				reader, "\ufeffid,text,value,padding" + newline, "%d,%s,%s,%s", newline, newline,
				[]string{"plain", "Zoë 東京", `"a, ""b"""`, "\"two\nlines\"", "\"\n9,looks,like,a row\n\""}, cells,
				[]string{"", ",,,", `9,5" nail,,`, `9,"open,,`, "9,short", "9,a,,b,long", "# it's \"", "9,\xff,,", `9,"a\"b",,`},
			})
		}
	}
	values := []string{
		"null", "7", "1234567890", "12345678901", "1234567890123456", "12345678901234567890", "1.5", "0.12345678901234567890", "12.12345678901234567890", "1e2",
		"true", `"x"`, `""`, `"7"`, `"2024-02-29"`, "[]", "[1]", "[1,null]", "[1.5]", `["x"]`, "{}", `{"a":1}`, `{"a":null}`, `{"a":"x"}`, `{"b":1}`, `[{"id":1},{"id":2}]`,
	}
	for _, reader := range []setting{
		set(json.TreeReader), set(json.TreeReader, "Date Format", "yyyy-MM-dd"), set(json.PathReader, "id", "$.id", "value", "$.value", "text", "$.text", "a", "$.value.a"),
	} {
		for _, layout := range [][3]string{{"", "\n", "\n"}, {"", "", ""}, {"[", ",", "]"}, {" [\n  ", ",\n  ", "\n]\n"}} {
			all = append(all, syntax{
				reader, layout[0], `{"id":%d,"text":%s,"value":%s,"padding":"%s"}`, layout[1], layout[2],
				[]string{`"plain"`, `"Zoë 東京"`, `"a\n\"b\""`, `"{},{}"`}, values,
				[]string{"", `{"extra":1}`, `{"text":"}"}`, `{"text":"{"}`, "{", "7", "{}\n{}", "{}],[{}", "[{}]"},
			})
		}
	}
	return all
}

// text returns enough rows to be divided, some of which are stray lines instead.
func (s syntax) text(r *rand.Rand, value func(i int) string, stray map[int]string) string {
	const count = 1500
	rows := make([]string, count)
	for i := range rows {
		rows[i] = fmt.Sprintf(s.row, i, pick(r, s.texts...), value(i), strings.Repeat("p", 300+r.IntN(100)))
		if line, ok := stray[i]; ok {
			rows[i] = line
		}
	}
	return s.start + strings.Join(rows, s.between) + s.end
}

func writers() []setting {
	schema := []string{"Schema Write Strategy", "full-schema-attribute"}
	return []setting{
		set(json.Writer, schema...), set(json.Writer, append(schema, "Pretty Print JSON", "true")...),
		set(json.Writer, append(schema, "Output Grouping", "output-oneline", "Serialized JSON Input Handling", "DISABLED")...),
		set(csv.Writer, schema...), set(csv.Writer, "Character Set", "UTF-16"),
	}
}

func rowwise() []setting {
	return []setting{
		set(records.ConvertRecord),
		set(query.QueryRecord, "late", "SELECT * FROM FLOWFILE WHERE id > 1000", "none", "SELECT UPPER(text) t FROM FLOWFILE WHERE id < 0"),
		set(records.UpdateRecord, "Replacement Value Strategy", "record-path-value", "/text", "toUpperCase(/text)"),
		set(records.UpdateRecord, "/added", "${filename}"),
		set(records.RemoveRecordField, "path", "/padding"),
		set(jolttransform.Record, "Jolt Transform", "jolt-transform-shift", "Jolt Specification", `{"id":"key.id","text":"text"}`),
		set(records.RenameRecordField, "/text", "renamed"),
	}
}

func TestPartsGiveWhatTheWholeDoes(t *testing.T) {
	window.SetPartSize(t, 4<<10)
	processors := append(rowwise(), set(jolttransform.Record, "Jolt Transform", "jolt-transform-sort"),
		set(records.UpdateRecord, "/value[. = 7]", "seven"), set(records.ForkRecord, "Mode", "extract", "path", "/value"))
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		s := pick(r, syntaxes()...)
		usual, other, odd, at := pick(r, s.values...), pick(r, s.values...), pick(r, s.values...), pick(r, 700+r.IntN(800), 1499)
		value := func(i int) string {
			if i == at {
				return odd
			} else if seed%4 == 1 && i%300 == 299 {
				return pick(r, s.values...)
			} else if seed%3 == 0 && i%2 == 0 {
				return other
			}
			return usual
		}
		stray := map[int]string{}
		for range pick(r, 0, 0, 1, 200) {
			stray[500+r.IntN(1000)] = s.strayLines[int(seed)%len(s.strayLines)]
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			compare(t, pick(r, processors...), s.reader, pick(r, writers()...), s.text(r, value, stray))
		})
	}
}

func TestOrdinaryContentIsDivided(t *testing.T) {
	window.SetPartSize(t, 64<<10)
	r := rand.New(rand.NewPCG(1, 0))
	for i, s := range syntaxes() {
		// The last row widens a type.
		input := s.text(r, func(i int) string { return map[bool]string{false: "7", true: "1.5"}[i == 1499] }, nil)
		if processor := rowwise()[i%len(rowwise())]; !compare(t, processor, s.reader, pick(r, writers()...), input) {
			t.Errorf("%v read %.100q as a whole, with %v", processor, input, s.reader)
		}
	}
}

func TestALateNullInAnArrayWidensTheSchema(t *testing.T) {
	window.SetPartSize(t, 4<<10)
	all := syntaxes()
	s := all[slices.IndexFunc(all, func(s syntax) bool { return s.reader.Definition == json.TreeReader })]
	input := s.text(rand.New(rand.NewPCG(1, 0)), func(i int) string { return cmp.Or(map[int]string{1499: "[1,null]"}[i], "[1]") }, nil)
	compare(t, set(records.ConvertRecord), s.reader, writers()[0], input)
}

func TestWorkThatSpansRecordsIsNotDivided(t *testing.T) {
	window.SetPartSize(t, 64<<10)
	s := syntaxes()[0]
	input := s.text(rand.New(rand.NewPCG(1, 0)), func(int) string { return "7" }, nil)
	processors := []setting{set(records.UpdateRecord, "/id", "${record.index}"), set(records.UpdateRecord, "/id", "${nextInt():multiply(0)}")}
	for _, statement := range []string{
		"SELECT COUNT(*) FROM FLOWFILE", "SELECT DISTINCT text FROM FLOWFILE", "SELECT id FROM FLOWFILE LIMIT 2", "SELECT id FROM FLOWFILE OFFSET 2",
		"SELECT id FROM FLOWFILE ORDER BY id DESC", "SELECT ROW_NUMBER() OVER () FROM FLOWFILE", "SELECT 1",
		"SELECT id FROM FLOWFILE WHERE id = (SELECT MAX(id) FROM FLOWFILE)", "SELECT id FROM FLOWFILE WHERE CURRENT_TIMESTAMP IS NULL",
	} {
		processors = append(processors, set(query.QueryRecord, "result", statement))
	}
	for _, processor := range processors {
		if compare(t, processor, s.reader, writers()[0], input) {
			t.Errorf("%v was run in parts", processor)
		}
	}
}

// hoarding is a session that counts the bytes written and not released.
type hoarding struct {
	component.Session
	held *int
}

type hoard struct {
	component.Writer
	held *int
	size int
}

func (s hoarding) NewWriter() component.Writer {
	return &hoard{Writer: s.Session.NewWriter(), held: s.held}
}

func (w *hoard) Write(p []byte) (int, error) {
	w.size, *w.held = w.size+len(p), *w.held+len(p)
	return w.Writer.Write(p)
}

func (w *hoard) Release() { *w.held -= w.size }

type hoarder struct {
	component.Transformer
	held *int
}

func (p hoarder) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	return p.Transformer.Transform(ctx, hoarding{s, p.held}, f)
}

// Otherwise a result that fits the volume would never find room, however often it was tried.
func TestWorkThatStartsAgainGivesUpWhatItWrote(t *testing.T) {
	window.SetPartSize(t, 4<<10)
	convert, held := *records.ConvertRecord, 0
	convert.NewTransformer = func(c *component.Config) (component.Transformer, error) {
		p, err := records.ConvertRecord.NewTransformer(c)
		return hoarder{p, &held}, err
	}
	s := syntaxes()[0]
	input := s.text(rand.New(rand.NewPCG(1, 0)), func(i int) string { return cmp.Or(map[int]string{1400: "1.5", 1499: "x"}[i], "7") }, nil)
	result := run(t, set(&convert), s.reader, writers()[0], input, func(f record.ReaderFactory) any { return f })["success"][0]
	if held != len(result.Content) {
		t.Errorf("%d bytes are held for a result of %d", held, len(result.Content))
	}
}

// Every pair of values is tried, as the one that sets a type and the one that may widen it.
func TestAConfirmedPartWidensNothing(t *testing.T) {
	confirmed := 0
	for _, s := range syntaxes() {
		settings := component.Settings{Properties: component.Properties{}}
		for name, value := range s.reader.properties {
			settings.Properties.Set(name, value)
		}
		service, _ := s.reader.NewService(s.reader.Configure(settings, &component.Host{}))
		partOf := func(values ...string) record.Part {
			var rows []string
			for _, value := range values {
				rows = append(rows, fmt.Sprintf(s.row, 1, s.texts[0], value, "p"))
			}
			f := &component.FlowFile{Content: component.ContentOf([]byte(s.start + strings.Join(rows, s.between) + s.end))}
			_, parts, err := service.(record.Divider).Divide(t.Context(), f)
			if err != nil {
				t.Fatal(err)
			}
			part, _ := parts()
			return part
		}
		r := rand.New(rand.NewPCG(1, 0))
		for _, first := range s.values {
			for _, later := range s.values {
				var shape record.Shape
				sample := []string{first, pick(r, first, pick(r, s.values...))}
				_ = partOf(sample...).Survey(&shape)
				guess, part := shape.Schema(), partOf(later)
				reader, err := part.Open(guess)
				for err == nil {
					_, err = reader.Read()
				}
				if !part.Confirmed() {
					continue
				}
				if confirmed++; part.Survey(&shape) != nil || !shape.Schema().Equal(guess) {
					t.Errorf("%v: %q was taken to fit the type of %q", s.reader, later, sample)
				}
			}
		}
	}
	if confirmed < 1000 {
		t.Errorf("only %d parts were confirmed", confirmed)
	}
}
