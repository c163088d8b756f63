package engine_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/store"
)

func TestAStuckFlowFileIsSeenAndRetried(t *testing.T) {
	simulate(t, func(r *rig) {
		tried := false
		r.between(transformer(func(c ctx, s session, f *flowFile) error {
			if !tried {
				tried = true
				return component.Retry(errors.New("the server is down"))
			}
			return forward(c, s, f)
		}))
		r.start("parcel")
		w := r.engine.Admin()
		s, _ := w.Status(r.Context())
		if p := s.Components["p"]; s.Connections["in"].Queued.Bytes != 6 || p.Errors != 1 || !strings.Contains(p.Problems[0].Message, "server is down") {
			r.Fatalf("the status is %+v", s)
		}
		_, err := w.Retry(r.Context(), admin.Selection{Connection: "in"})
		r.must(err)
		r.pass(time.Millisecond)
		s, _ = w.Status(r.Context())
		if one := (admin.Volume{FlowFiles: 1, Bytes: 6}); s.Components["p"].In != one || s.Components["p"].Out != one || s.Connections["out"].In != one {
			r.Fatalf("the status is %+v", s)
		}
	})
}

func TestAPagedQueueIsListedReadAndPurged(t *testing.T) {
	simulate(t, func(r *rig) {
		r.options = []store.Option{store.Tiny}
		r.connect("in", "feed", "", "end")
		var contents []string
		for i := range 300 {
			contents = append(contents, fmt.Sprint(i))
		}
		r.start(contents...)
		w, all := r.engine.Admin(), admin.Selection{Connection: "in"}
		files, err := w.Queue(r.Context(), all)
		r.must(err)
		one := admin.Selection{Connection: "in", ID: files[200].ID}
		content, err := w.Content(r.Context(), one)
		r.must(err)
		if text, _ := io.ReadAll(content); len(files) != 300 || string(text) != "200" {
			r.Fatalf("of %d FlowFiles, one holds %q", len(files), text)
		}
		for i, want := range []int64{1, 0, 299} {
			if n, err := w.Purge(r.Context(), []admin.Selection{one, one, all}[i]); n != want || err != nil {
				r.Fatalf("purged %d, %v; want %d", n, err, want)
			}
		}
		r.wantLen("in", 0)
	})
}

func TestASensitiveValueIsMaskedWhereverItFallsInContent(t *testing.T) {
	simulate(t, func(r *rig) {
		r.between(forward).Properties["key"] = component.Value{Text: "hunter22", Sensitive: true}
		r.start(strings.Repeat("hunter22...", 30_000))
		content, err := r.engine.Admin().Content(r.Context(), admin.Selection{Connection: "out"})
		r.must(err)
		if text, _ := io.ReadAll(content); string(text) != strings.Repeat(component.Mask+"...", 30_000) {
			r.Fatalf("%d are masked", strings.Count(string(text), component.Mask))
		}
	})
}
