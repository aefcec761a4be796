// Package ui_test drives the web UI in Chromium.
package ui_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/deltagate/deltagate/dataplane/server/servertest"
	"github.com/deltagate/deltagate/test/programs"
)

// browser is shared by all tests.
var browser struct {
	once sync.Once
	ctx  context.Context
	err  error
	stop context.CancelFunc
}

func TestMain(m *testing.M) {
	code := m.Run()
	if browser.stop != nil {
		browser.stop()
	}
	os.Exit(code)
}

func launch(program string) {
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		// Every host but the test's server fails to resolve, addresses too, so the browser cannot call home.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("disable-component-update", true),
		// Each window would render a toolbar of its own, and each page get a new frame.
		chromedp.Flag("disable-features", "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,BackForwardCache,RenderDocument"),
	)...)
	browser.ctx, _ = chromedp.NewContext(allocator)
	browser.stop, browser.err = stop, chromedp.Do(browser.ctx)
}

// tab is a window with cookies of its own. It fails its test on a script's
// error, a breach of the Content-Security-Policy or a request to another server.
type tab struct {
	t    *testing.T
	ctx  context.Context
	site string

	mu     sync.Mutex
	faults []string
}

func newTab(t *testing.T, site string) *tab {
	t.Helper()
	program := programs.Need(t, "chromium")
	browser.once.Do(func() { launch(program) })
	must(t, browser.err)
	window, closeWindow := chromedp.NewContext(browser.ctx, chromedp.WithNewBrowserContext())
	b := &tab{t: t, site: site}
	must(t, chromedp.Listen(window, b.watch))
	ctx, cancel := context.WithTimeout(window, 2*time.Minute)
	b.ctx = ctx
	t.Cleanup(func() {
		cancel()
		closeWindow()
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, fault := range b.faults {
			t.Error(fault)
		}
	})
	call(b, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	return b
}

func (b *tab) watch(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		if url := event.Request.URL; !strings.HasPrefix(url, b.site+"/") && !strings.HasPrefix(url, "data:") {
			b.faults = append(b.faults, "the page asked for "+url)
		}
	case *runtime.EventExceptionThrown:
		b.faults = append(b.faults, "a script failed: "+event.ExceptionDetails.Text+" "+event.ExceptionDetails.Exception.Description)
	case *log.EventEntryAdded:
		// The statuses of replies are for each test to judge.
		if event.Entry.Level == "error" && event.Entry.Source != "network" {
			b.faults = append(b.faults, "the browser says: "+event.Entry.Text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func call[P, R any](b *tab, command cdp.Command[P, R], parameters P) R {
	b.t.Helper()
	result, err := chromedp.Call(b.ctx, command, parameters)
	must(b.t, err)
	return result
}

// eval runs an expression. Each %s in it takes an argument as a JavaScript string.
func eval[T any](b *tab, expression string, arguments ...string) T {
	b.t.Helper()
	quoted := make([]any, len(arguments))
	for i, argument := range arguments {
		quoted[i], _ = json.Marshal(argument)
	}
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(expression, quoted...), chromedp.EvalAwaitPromise))
	must(b.t, err)
	return result
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
}

// load waits for the page that the steps lead to, and returns its status.
func (b *tab) load(steps ...chromedp.Action[chromedp.Void]) int {
	b.t.Helper()
	response, err := chromedp.RunResponse(b.ctx, steps...)
	must(b.t, err)
	return int(response.Status)
}

func (b *tab) open(path string) int {
	b.t.Helper()
	return b.load(chromedp.Navigate(b.site + path))
}

// click clicks the first visible link, button or summary within a selector that has the text.
func (b *tab) click(within, text string) chromedp.Action[chromedp.Void] {
	b.t.Helper()
	at := eval[[]float64](b, `(() => {
		const found = [...document.querySelectorAll(%s + " :is(a[href], button, summary)")].find((e) => e.checkVisibility() && e.textContent.trim() === %s);
		found?.scrollIntoView({block: "center"});
		const box = found?.getClientRects()[0];
		return box ? [box.x + box.width / 2, box.y + box.height / 2] : [];
	})()`, within, text)
	if len(at) == 0 {
		b.t.Fatalf("%s offers no %q; the page has:\n%s", within, text, b.text("body"))
	}
	return chromedp.MouseClickXY(at[0], at[1])
}

func (b *tab) follow(within, text string) {
	b.t.Helper()
	b.load(b.click(within, text))
}

func (b *tab) set(selector, value string) {
	b.t.Helper()
	eval[bool](b, `((e) => { e.value = %s; return e.dispatchEvent(new Event("change", {bubbles: true})) })(document.querySelector(%s))`, value, selector)
}

// text returns what is shown by all that the selector matches, with white space made uniform.
func (b *tab) text(selector string) string {
	b.t.Helper()
	return strings.Join(strings.Fields(eval[string](b, `[...document.querySelectorAll(%s)].map((e) => e.innerText).join(" ")`, selector)), " ")
}

func (b *tab) want(selector string, parts ...string) {
	b.t.Helper()
	shown := b.text(selector)
	for _, part := range parts {
		if !strings.Contains(shown, part) {
			b.t.Fatalf("%s lacks %q; the page has:\n%.3000s", selector, part, b.text("body"))
		}
	}
}

func (b *tab) wantNo(selector string, parts ...string) {
	b.t.Helper()
	shown := b.text(selector)
	for _, part := range parts {
		if strings.Contains(shown, part) {
			b.t.Fatalf("%s shows %q:\n%.3000s", selector, part, shown)
		}
	}
}

func (b *tab) count(selector string) int {
	b.t.Helper()
	return eval[int](b, `document.querySelectorAll(%s).length`, selector)
}

func (b *tab) await(selector string, count int) {
	b.t.Helper()
	servertest.Eventually(b.t, fmt.Sprintf("there are %d of %s", count, selector), func() bool { return b.count(selector) == count })
}

// refreshUntil has a live page refresh itself, as it does on coming into view, until it shows the text.
func (b *tab) refreshUntil(selector, text string) {
	b.t.Helper()
	var asked time.Time
	servertest.Eventually(b.t, selector+" shows "+text, func() bool {
		if time.Since(asked) > 100*time.Millisecond {
			asked = time.Now()
			eval[bool](b, `document.dispatchEvent(new Event("visibilitychange"))`)
		}
		return strings.Contains(b.text(selector), text)
	})
}

func (b *tab) signIn(account, secret string) {
	b.t.Helper()
	b.set("[name=account]", account)
	b.set("[name=secret]", secret)
	b.follow("main", "Sign in")
}
