//go:build integration

package ui_test

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/internal/ui"
	"millrace.dev/millrace/runtime/builtin"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/worker"
)

const markup = "<img src=x onerror=alert(1)>"

func compile(t *testing.T, path string, parameters map[string]string) *flow.Plan {
	t.Helper()
	subject := manifest.Load([]string{path}, nil).Flows()[0]
	resolution, err := manifest.Resolve(t.Context(), subject.Getter, subject.Definition, manifest.Options{Parameters: parameters})
	if err != nil {
		t.Fatal(err)
	}
	return resolution.Compile(builtin.Registry()).Plan
}

// orders compiles a flow whose sink hangs up on every call.
func orders(t *testing.T, note string) *flow.Plan {
	t.Helper()
	billing := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(billing.Close)
	return compile(t, "testdata/orders.yaml", map[string]string{"Billing URL": billing.URL, "Note": note})
}

func run(t *testing.T, plan *flow.Plan) (source *ui.Local) {
	t.Helper()
	source = &ui.Local{Name: plan.Name}
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	options := worker.Options{Registry: builtin.Registry(), DataDir: t.TempDir(), Log: log, Started: source.Started}
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- worker.Run(ctx, plan, options) }()
	t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return source
}

func TestIntegrationFromTheCanvasToALineage(t *testing.T) {
	plan := orders(t, markup)
	approve, err := plan.Find("Approve")
	if err != nil {
		t.Fatal(err)
	}
	approve.Name = markup
	address := serve(t, run(t, plan))
	b := openTab(t, address)
	noMarkup := func() { await[bool](b, `!document.querySelector("main img")`) }

	b.see(".processor", markup)
	await[bool](b, `document.querySelector(".wire.flowing") !== null && !location.href.includes("token")`)
	b.click(".processor.troubled", "Call billing")
	b.see("#panel .problem", "EOF")

	b.click(".group", "Check")
	b.see(".processor", "Route by size")
	b.click("#crumbs a", "orders")

	b.click(".queue.holding", "Try again")
	b.click("#panel .row", "penalized")
	b.see("#panel pre", markup)
	b.see("#panel dd", markup)
	noMarkup()

	b.click("#panel a", "Lineage")
	b.see(".timeline li", "CREATEReceive orders")
	b.see(".timeline .change", "total  4800")
	b.see(".processor.traced", "Split batch")
	noMarkup()
	b.do(chromedp.Reload())
	b.see(".timeline li", "Call billing → Failure")

	b.click("#search", "")
	b.do(chromedp.KeyEvent("total=640\r"))
	b.see("#panel .row", "orders.json")
	b.do(chromedp.Evaluate[chromedp.Void](`document.getElementById("search").select()`), chromedp.KeyEvent("read tot\r"))
	b.click(`#panel .row[href*="node="]`, "Read total")
	b.see(".processor.selected", "Read total")

	base, _, _ := strings.Cut(address, "#")
	b.do(chromedp.Evaluate[chromedp.Void]("sessionStorage.clear()"), chromedp.Navigate(base+"index.html"))
	b.see("#notice", "Open the whole address")
	await[bool](b, `!document.querySelector(".processor")`)
}

// tangle is a flow with no positions, and with cycles, loops and parallel connections.
func tangle() *flow.Plan {
	plan, random := &flow.Plan{Name: "tangle"}, rand.New(rand.NewPCG(1, 2))
	const size = 40
	for i := range size {
		id := fmt.Sprint("step ", i)
		plan.Nodes = append(plan.Nodes, flow.Node{Component: flow.Component{ID: id, Name: id}, Kind: flow.Processor})
	}
	for i := range 2 * size {
		from := random.IntN(size)
		to := min(max(from+random.IntN(8)-2, 0), size-1)
		plan.Connections = append(plan.Connections, flow.Connection{ID: fmt.Sprint(i), Name: "queue", From: plan.Nodes[from].ID, To: plan.Nodes[to].ID})
	}
	return plan
}

func TestIntegrationLayoutAndNavigation(t *testing.T) {
	drawn := &flow.Plan{Name: "drawn", Nodes: []flow.Node{
		{Component: flow.Component{ID: "a", Name: "low"}, Kind: flow.Processor, Position: &flow.Position{X: 0, Y: 300}},
		{Component: flow.Component{ID: "b", Name: "high"}, Kind: flow.Processor, Position: &flow.Position{X: 400, Y: 0}},
	}, Connections: []flow.Connection{{ID: "1", From: "a", To: "b"}, {ID: "2", From: "a", To: "b"}, {ID: "3", From: "b", To: "a"}}}
	b := openTab(t, serve(t, crews{"drawn": {"w": still{plan: drawn}}, "tangle": {"w": still{plan: tangle()}}}))
	show := func(name string, shapes int) {
		t.Helper()
		await[bool](b, `document.querySelector(".frame") !== null`)
		b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf("location.hash = 'flow=%s'", name)))
		frames := await[[]rect](b, fmt.Sprintf(`(all => all.length === %d && all.map(e => e.getBoundingClientRect().toJSON()))([...document.querySelectorAll(".frame")])`, shapes))
		stage := b.see("#canvas", "")
		for i, r := range frames {
			if r.X < stage.X || r.Y < stage.Y || r.X+r.Width > stage.X+stage.Width || r.Y+r.Height > stage.Y+stage.Height {
				t.Errorf("in %s, %v is out of sight", name, r)
			}
			for _, s := range frames[:i] {
				if r.X < s.X+s.Width && s.X < r.X+r.Width && r.Y < s.Y+s.Height && s.Y < r.Y+r.Height {
					t.Errorf("in %s, %v overlaps %v", name, r, s)
				}
			}
		}
	}
	show("tangle", 120)
	show("drawn", 5)
	low, high := b.see(".processor", "low"), b.see(".processor", "high")
	if high.X-low.X != 400 || low.Y-high.Y != 300 {
		t.Errorf("the export's positions became %v and %v", low, high)
	}

	// A drag pans, and selects nothing even though it starts on a processor.
	for i, kind := range []input.DispatchMouseEventType{"mousePressed", "mouseMoved", "mouseReleased"} {
		event := input.DispatchMouseEventParams{Type: kind, X: low.X + 20 + float64(min(i, 1)*50), Y: low.Y + 20, Button: "left", ClickCount: 1}
		if _, err := chromedp.Call(b.ctx, input.DispatchMouseEvent, event); err != nil {
			t.Fatal(err)
		}
	}
	await[bool](b, `!location.hash.includes("node")`)
	if moved := b.see(".processor", "low"); moved.X != low.X+50 {
		t.Errorf("a drag of 50 moved %v to %v", low, moved)
	}
	b.click("#zoom-in", "")
	if zoomed := b.see(".processor", "low"); zoomed.Width <= low.Width {
		t.Errorf("zooming in made %v into %v", low, zoomed)
	}
	b.click("#fit", "")
	if fitted := b.see(".processor", "low"); fitted != low {
		t.Errorf("fitting gave %v, not %v", fitted, low)
	}
}
