package auth_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/auth"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

var (
	ops  = bundle.Account{Name: "ops", PasswordSHA256: bundle.HashSecret("the-password")}
	twin = bundle.Account{Name: "twin", PasswordSHA256: ops.PasswordSHA256}
)

// browse makes a request as if it came from peer. Nothing is sent anywhere.
func browse(method, url, peer string, headers ...string) *http.Request {
	r := httptest.NewRequest(method, url, nil)
	r.RemoteAddr = peer
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Add(name, value)
	}
	return r
}

func signIn(t *testing.T, g *auth.Gate, r *http.Request) *http.Cookie {
	t.Helper()
	w := httptest.NewRecorder()
	if _, err := g.SignIn(w, r, "ops", "the-password"); err != nil {
		t.Fatal(err)
	}
	cookie, err := http.ParseSetCookie(w.Header().Get("Set-Cookie"))
	if err != nil {
		t.Fatal(err)
	}
	return cookie
}

// visitor returns the account, or the class of the refusal.
func visitor(g *auth.Gate, r *http.Request) string {
	caller, err := g.Visit(r)
	if class, refused := deltafile.RefusalOf(err); refused {
		return string(class)
	}
	return caller.Account
}

func TestASessionHoldsOnEveryReplicaUntilItsAccountChangesOrItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first := gate(t, ops, twin)
		cookie := signIn(t, first, browse("POST", "/", ""))
		with := func(g *auth.Gate, value string) string {
			return visitor(g, browse("GET", "/", "", "Cookie: "+cookie.Name+"=stale; "+cookie.Name+"="+value))
		}
		replica := &auth.Gate{Mode: auth.Required, AdminToken: func() (string, error) { return "its own", nil }}
		if err := replica.Configure([]bundle.Account{ops}); err != nil {
			t.Fatal(err)
		}
		for name, c := range map[string][2]string{
			"another replica":     {with(replica, cookie.Value), "ops"},
			"revoked":             {with(gate(t, twin), cookie.Value), "anonymous"},
			"broken":              {with(gate(t, bundle.Account{Name: "ops"}), cookie.Value), "anonymous"},
			"a new password":      {with(gate(t, bundle.Account{Name: "ops", PasswordSHA256: bundle.HashSecret("new")}), cookie.Value), "anonymous"},
			"a new cluster admin": {with(gate(t, ops, bundle.Account{Name: bundle.AdminAccount, TokenSHA256: "00"}), cookie.Value), "anonymous"},
			"another name":        {with(first, strings.Replace(cookie.Value, "ops", "twin", 1)), "anonymous"},
			"a later end":         {with(first, strings.Replace(cookie.Value, "|", "|1", 1)), "anonymous"},
			"at the API":          {admit(first, "", nil, "Cookie: "+cookie.Name+"="+cookie.Value), "anonymous"},
			"as a token":          {admit(first, "", nil, "Authorization: Bearer "+cookie.Value), "anonymous"},
		} {
			if c[0] != c[1] {
				t.Errorf("%s: got %q, want %q", name, c[0], c[1])
			}
		}
		time.Sleep(auth.SessionLife - time.Second)
		before := with(first, cookie.Value)
		time.Sleep(time.Second)
		if after := with(first, cookie.Value); before != "ops" || after != "anonymous" {
			t.Errorf("around its end the session is %q and %q", before, after)
		}
	})
}

func TestTheCookieIsSecureWheneverTheBrowserUsesTLS(t *testing.T) {
	g := gate(t, ops)
	const proxy, stranger = "192.0.2.241:1", "198.51.100.1:1"
	for r, secure := range map[*http.Request]bool{
		browse("POST", "http://example.com/", stranger):                                false,
		browse("POST", "https://example.com/", stranger):                               true,
		browse("POST", "http://example.com/", proxy, "X-Forwarded-Proto: https"):       true,
		browse("POST", "http://example.com/", proxy, "X-Forwarded-Proto: http"):        false,
		browse("POST", "http://example.com/", stranger, "Origin: https://example.com"): true,
	} {
		if c := signIn(t, g, r); c.Secure != secure || !c.HttpOnly || c.SameSite != http.SameSiteLaxMode || strings.Contains(c.Value, ops.PasswordSHA256) {
			t.Errorf("%s with %v gets %s", r.URL, r.Header, c)
		}
	}
}

func TestWhoMayVisit(t *testing.T) {
	closed := gate(t, ops, bundle.Account{Name: "office", Networks: networks("192.0.2.0/25")})
	open, none := &auth.Gate{Mode: auth.Auto, Loopback: true}, &auth.Gate{Mode: auth.None}
	cookie := signIn(t, closed, browse("POST", "/", ""))
	const inside, proxy, foreign, link = "192.0.2.1:1", "192.0.2.241:1", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document"
	session := "Cookie: " + cookie.Name + "=" + cookie.Value
	for i, c := range [][2]string{
		{visitor(closed, browse("GET", "/", "", session, foreign, link)), "ops"},
		{visitor(closed, browse("GET", "/", "", session, foreign, "Sec-Fetch-Dest: iframe")), "forbidden"},
		{visitor(closed, browse("POST", "/", "", session, foreign, link)), "forbidden"},
		{visitor(closed, browse("POST", "/", "", session, "Sec-Fetch-Site: same-site")), "forbidden"},
		{visitor(closed, browse("POST", "/", "", session, "Origin: http://example.org")), "forbidden"},
		{visitor(closed, browse("POST", "/", inside, session, "Origin: http://example.com")), "ops"},

		{visitor(closed, browse("POST", "http://192.0.2.99/", inside, "Origin: http://192.0.2.99")), "office"},
		{visitor(closed, browse("POST", "https://example.com/", inside, "Origin: https://example.com")), "office"},
		{visitor(closed, browse("GET", "http://example.com/", proxy, "X-Forwarded-For: 192.0.2.1", "X-Forwarded-Proto: https")), "office"},
		{visitor(closed, browse("GET", "http://example.com/", inside)), "anonymous"},

		{visitor(open, browse("GET", "http://localhost/", "", foreign, link)), ""},
		{visitor(open, browse("GET", "http://example.com/", "", link)), "forbidden"},
		{visitor(none, browse("POST", "/", "")), ""},
		{visitor(none, browse("POST", "/", "", foreign)), "forbidden"},
	} {
		if c[0] != c[1] {
			t.Errorf("row %d: got %q, want %q", i, c[0], c[1])
		}
	}
}
