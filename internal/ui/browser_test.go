//go:build integration

package ui_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"millrace.dev/millrace/test/servers"
)

// A tab is a page in headless Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T, address string) tab {
	t.Helper()
	if _, err := exec.LookPath("chromium"); err != nil {
		servers.Debian(t, "chromium")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.WSURLReadTimeout(2*time.Minute), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		// The browser makes no calls of its own, and can look up no name.
		chromedp.Flag("disable-gpu", true), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	b := tab{t, ctx}
	b.do(chromedp.EmulateViewport(1440, 900), chromedp.Navigate(address))
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// await returns the value of an expression once it is truthy.
func await[T any](b tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Poll[T](expression, chromedp.WithPollingInterval(50*time.Millisecond), chromedp.WithPollingTimeout(time.Minute)))
	if err != nil {
		text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
		b.t.Fatalf("%s: %v; the page says:\n%s", expression, err, text)
	}
	return value
}

type rect struct{ X, Y, Width, Height float64 }

// see waits for an element that holds some text, and returns where it is.
func (b tab) see(selector, text string) rect {
	b.t.Helper()
	return await[rect](b, fmt.Sprintf("[...document.querySelectorAll(%q)].find(e => e.textContent.includes(%q))?.getBoundingClientRect().toJSON()", selector, text))
}

func (b tab) click(selector, text string) {
	b.t.Helper()
	r := b.see(selector, text)
	b.do(chromedp.MouseClickXY(r.X+r.Width/2, r.Y+r.Height/2))
}
