package ui

import (
	"net/http"
	"net/url"
)

type signInPage struct {
	Account, Next, Problem string
}

func (p signInPage) show(v *visit, status int) error {
	if status == http.StatusUnauthorized {
		// A 401 needs a challenge. Browsers answer Basic with a dialog of their own, and ignore this one.
		v.out.Header().Set("WWW-Authenticate", `Bearer realm="deltagate"`)
	}
	return render(v, status, frame{Template: "signin", Title: "Sign in"}, p)
}

func askToSignIn(v *visit) error {
	page := signInPage{Next: v.request.URL.RequestURI()}
	if v.request.Method == http.MethodPost {
		page.Next, page.Problem = "/", "you are not signed in, so nothing was done"
		if from, err := url.Parse(v.request.Referer()); err == nil {
			page.Next = from.RequestURI()
		}
	}
	return page.show(v, http.StatusUnauthorized)
}

func signInForm(v *visit) error {
	if !v.ui.Gate.Closed() {
		return v.redirect("/", "")
	}
	return signInPage{Next: "/"}.show(v, http.StatusOK)
}

func signIn(v *visit) (err error) {
	// Anyone may post here, and the API's bound on memory does not cover it.
	v.request.Body = http.MaxBytesReader(v.out, v.request.Body, 32<<10)
	if err := v.request.ParseForm(); err != nil {
		return refuse(http.StatusBadRequest, "cannot read the form, which may hold up to 32 KiB: %v", err)
	}
	form := v.request.PostForm
	page := signInPage{Account: form.Get("account"), Next: form.Get("next")}
	if v.caller, err = v.ui.Gate.SignIn(v.out, v.request, page.Account, form.Get("secret")); err != nil {
		// The name stays out of the log: people type their password there.
		v.audit("sign-in", http.StatusUnauthorized, err)
		page.Problem = err.Error()
		return page.show(v, http.StatusUnauthorized)
	}
	v.audit("sign-in", http.StatusOK, nil)
	return v.redirect(page.Next, "")
}

func signOut(v *visit) error {
	v.ui.Gate.SignOut(v.out, v.request)
	return v.redirect("/sign-in", "You are signed out.")
}
