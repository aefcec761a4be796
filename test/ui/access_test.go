package ui_test

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/deltagate/deltagate/bundle"
)

func TestSignInOutAndRevocation(t *testing.T) {
	s := start(t, bundle.Account{Name: "ops", PasswordSHA256: bundle.HashSecret("pässword"), Permissions: []bundle.Permission{bundle.Admin}})
	did := s.store("a.txt", "four score")
	// A challenge that the browser answered with a dialog would keep the page from loading.
	if status := s.open("/files/" + did); status != http.StatusUnauthorized {
		t.Errorf("a stranger gets %d", status)
	}
	s.signIn("ops", "wrong")
	s.want("main", "are wrong")
	s.signIn("Ops ", "pässword")
	s.want("body", "ops", "four score")
	if cookies := eval[string](s.tab, "document.cookie"); cookies != "" {
		t.Errorf("a script can read %q", cookies)
	}

	// A link on another site leads to the page, still signed in.
	s.load(chromedp.Navigate(`data:text/html,<p><a href="` + s.site + `/files">Look</a>`))
	s.follow("p", "Look")
	s.want("#results", "a.txt")

	s.configure(func(config *bundle.Bundle) { config.Accounts = nil })
	s.follow("#results", "a.txt")
	s.wantNo("body", "four score")
	s.signIn("", " "+adminToken+" ")
	s.want("body", "system:admin", "four score")
	s.follow("header", "Sign out")
	s.want("main", "You are signed out.")
	if status := s.open("/"); status != http.StatusUnauthorized {
		t.Errorf("after signing out, the first page answers %d", status)
	}
}

func TestAnAccountSeesOnlyItsOwnSourceAndButtons(t *testing.T) {
	s := start(t,
		bundle.Account{Name: "team", TokenSHA256: bundle.HashSecret("team-token"), DataSources: []string{"default"}, Permissions: []bundle.Permission{
			bundle.StatusView, bundle.DeltaFileMetadataView, bundle.DeltaFileContentView, bundle.DeltaFileIngress, bundle.DeltaFileReplay,
		}},
		bundle.Account{Name: "sender", TokenSHA256: bundle.HashSecret("sender-token"), Permissions: []bundle.Permission{bundle.DeltaFileIngress}},
	)
	ours, theirs := s.store("ours.txt", "x"), s.fail("theirs.txt", "x")
	s.open("/")
	s.signIn("", "team-token")
	for path, shows := range map[string]string{"/": "egress-sink", "/files": "ours.txt", "/errors": "No errors", "/upload": "default", "/files/" + ours: "Replay"} {
		s.open(path)
		s.want("main", shows)
		s.wantNo("body", "orders", "partner", "theirs.txt", "Delete", "Export", "Browse", "Archives", "Add")
		s.wantNo("header nav", "Sinks")
	}
	for path, want := range map[string]int{
		"/files/" + theirs: 404, "/files/" + theirs + "/download": 404, "/sinks/egress-sink/": 403, "/files/export": 403, "/files/confirm?action=delete&dids=" + ours: 403,
	} {
		if status := s.open(path); status != want {
			t.Errorf("%s answers %d, not %d", path, status, want)
		}
	}

	s.follow("header", "Sign out")
	s.signIn("", "sender-token")
	if pages := s.text("header nav"); pages != "Upload" {
		t.Errorf("a sender is offered %q", pages)
	}
	s.set("[name=dataSource]", "default")
	s.choose("file", save(t, "sent.txt", "x"))
	s.do(s.click("#upload", "Upload"))
	s.await(".uploads .stored", 1)
	if file := s.find("sent.txt"); file.Account != "sender" {
		t.Errorf("the file was sent by %q", file.Account)
	}
}
