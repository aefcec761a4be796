package auth

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

const (
	sessionCookie = "deltagate_session"
	// SessionLife is how long after signing in a browser must do so again.
	SessionLife = 12 * time.Hour
	// keyRounds slows whoever holds a cookie and tries passwords against it.
	keyRounds = 100_000
)

// signer seals one account's sessions. Its key comes from the configuration
// alone, so every replica has it, and it goes when the account or its secret does.
type signer struct {
	caller *Caller
	key    func() []byte
}

func newSigner(caller *Caller, secretHash, pepper string) signer {
	signedIn := *caller
	signedIn.SignedIn = true
	return signer{caller: &signedIn, key: sync.OnceValue(func() []byte {
		key, err := pbkdf2.Key(sha256.New, secretHash, []byte("deltagate session "+caller.Account+" "+pepper), keyRounds, sha256.Size)
		if err != nil {
			panic(err) // it refuses only lengths, and these are fixed
		}
		return key
	})}
}

// seal returns the cookie's value: the account, the end of the session, and a MAC of both.
func (s signer) seal(expires int64) string {
	claim := s.caller.Account + "|" + strconv.FormatInt(expires, 10) + "|"
	mac := hmac.New(sha256.New, s.key())
	mac.Write([]byte(claim))
	return claim + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (a *accounts) bySession(r *http.Request) *Caller {
	// Servers on other ports or subdomains can set a cookie of the same name.
	for _, cookie := range r.CookiesNamed(sessionCookie) {
		account, rest, _ := strings.Cut(cookie.Value, "|")
		end, _, _ := strings.Cut(rest, "|")
		expires, _ := strconv.ParseInt(end, 10, 64) // what is no number fails the comparison below
		s, known := a.signers[account]
		if known && time.Now().Unix() < expires && hmac.Equal([]byte(cookie.Value), []byte(s.seal(expires))) {
			return s.caller
		}
	}
	return nil
}

// SignIn starts a session for a token, or for an account's name and password.
// It fails with deltafile.Anonymous.
func (g *Gate) SignIn(w http.ResponseWriter, r *http.Request, account, secret string) (*Caller, error) {
	var caller *Caller
	known := g.accounts.Load()
	if known != nil {
		// A password manager fills in a name beside a token too, and pasted tokens bring spaces.
		if caller = known.byPassword[login{strings.ToLower(strings.TrimSpace(account)), bundle.HashSecret(secret)}]; caller == nil {
			caller = known.byToken[bundle.HashSecret(strings.TrimSpace(secret))]
		}
	}
	if caller == nil {
		return nil, deltafile.Anonymous.Errorf("the token, or the account and password, are wrong")
	}
	g.SetCookie(w, r, sessionCookie, known.signers[caller.Account].seal(time.Now().Add(SessionLife).Unix()), SessionLife)
	return caller, nil
}

// SignOut has the browser forget its session.
func (g *Gate) SignOut(w http.ResponseWriter, r *http.Request) {
	g.SetCookie(w, r, sessionCookie, "", -time.Second)
}

// SetCookie sets a cookie that no script and no other site can use. A negative life removes it.
func (g *Gate) SetCookie(w http.ResponseWriter, r *http.Request, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true,
		// Strict would show the sign-in form to whoever follows a link from elsewhere.
		SameSite: http.SameSiteLaxMode,
		// The origin also tells of TLS that ends at a proxy that nobody has declared.
		Secure: g.OverTLS(r) || strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	})
}
