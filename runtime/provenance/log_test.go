package provenance

import (
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"
	"pgregory.net/rapid"

	"millrace.dev/millrace/internal/seeded"
	"millrace.dev/millrace/runtime/component"
)

func open(t *testing.T, dir string, size int64) *Log {
	l, err := Open(dir, Options{MaxSize: size, MaxAge: time.Hour, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestASearchAgreesWithAPlainList(t *testing.T) {
	seeded.Check(t, func(r *rapid.T) {
		l := open(t, t.TempDir(), DefaultSize)
		defer l.Close()
		type known struct {
			ID         uuid.UUID
			Attributes map[string]string
		}
		word := rapid.SampledFrom([]string{"a", "b", "ab", ""})
		var batch Batch
		var all []known
		var files []*component.FlowFile
		for range rapid.IntRange(1, 60).Draw(r, "steps") {
			step, f := Step{Kind: Create, Whole: rapid.Bool().Draw(r, "whole")}, component.NewFlowFile()
			if at := rapid.IntRange(0, len(files)).Draw(r, "file"); at < len(files) {
				if f, step.Kind, step.Before = files[at], Route, files[at].Attributes; rapid.Bool().Draw(r, "fork") {
					f, step.Kind, step.Parents = f.Child(), Fork, []uuid.UUID{f.ID}
				}
			}
			for range rapid.IntRange(0, 30).Draw(r, "changes") {
				if key := word.Draw(r, "key"); rapid.Bool().Draw(r, "set") {
					f.Set(key, word.Draw(r, "value"))
				} else {
					f.Delete(key)
				}
			}
			step.ID, step.After = f.ID, f.Attributes
			files, all = append(files, f), append(all, known{f.ID, maps.Collect(f.Attributes.All())})
			if batch.Add(&step); rapid.Bool().Draw(r, "commit") {
				l.Append(&batch, time.Now().UnixMilli(), "p", "P")
			}
		}
		l.Append(&batch, time.Now().UnixMilli(), "p", "P")
		slices.Reverse(all)

		check := func(q Query, matches func(known) bool) {
			want := slices.DeleteFunc(slices.Clone(all), func(k known) bool { return !matches(k) })
			events, err := l.Search(t.Context(), q)
			got := []known{}
			for _, e := range events {
				got = append(got, known{e.ID, e.Attributes})
			}
			if want = want[:min(len(want), q.Most())]; err != nil || !reflect.DeepEqual(got, want) {
				r.Fatalf("%+v found %v, %v; want %v", q, got, err, want)
			}
		}
		check(Query{Limit: 7}, func(known) bool { return true })
		check(Query{IDs: []uuid.UUID{files[0].ID}}, func(k known) bool { return k.ID == files[0].ID })
		check(Query{Attributes: map[string]string{"a": "*b", "b": "a"}}, func(k known) bool {
			return (k.Attributes["a"] == "b" || k.Attributes["a"] == "ab") && k.Attributes["b"] == "a"
		})
	})
}

func TestTheLogIsBoundedAndSurvivesATornEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 64 << 10
		dir := t.TempDir()
		l := open(t, dir, size)
		for i := range 5000 {
			var batch Batch
			f := component.NewFlowFile()
			f.Set("n", fmt.Sprint(i))
			batch.Add(&Step{Kind: Create, ID: f.ID, After: f.Attributes})
			l.Append(&batch, time.Now().UnixMilli(), "p", "P")
		}
		events, _ := l.Search(t.Context(), Query{Limit: MaxLimit})
		if len(events) < size/200 || len(events) > size/80 || events[0].Attributes["n"] != "4999" {
			t.Fatalf("%d events are kept in %d bytes", len(events), size)
		}
		names, _ := filepath.Glob(dir + "/*")
		if err := os.Truncate(names[0], 3); err != nil {
			t.Fatal(err)
		}
		if rest, err := l.Search(t.Context(), Query{Limit: MaxLimit}); err != nil || len(rest) >= len(events) || len(rest) < len(events)/2 {
			t.Errorf("%d of %d events are left, with %v", len(rest), len(events), err)
		}
		time.Sleep(2 * time.Hour)
		l.Close()
		if names, _ = filepath.Glob(dir + "/*"); len(names) > 0 {
			t.Errorf("old events are kept in %v", names)
		}
	})
}
