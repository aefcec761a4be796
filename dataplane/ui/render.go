package ui

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/auth"
)

//go:embed templates assets
var embedded embed.FS

// templates holds each page, by its file's name, together with what all pages share.
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(functions()).ParseFS(embedded, "templates/shared/*.html"))
	pages := map[string]*template.Template{}
	files, _ := fs.Glob(embedded, "templates/*.html") // the pattern is well formed
	for _, file := range files {
		pages[strings.TrimSuffix(path.Base(file), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(embedded, file))
	}
	return pages
})

// frame is what surrounds a page.
type frame struct {
	Template, Title string
	// Section is the address of the navigation's link that the page belongs to.
	Section string
	// Live pages refresh themselves.
	Live bool
}

type link struct {
	Text, URL string
	Current   bool
}

// view is what a template sees.
type view[T any] struct {
	frame
	Page   T
	Caller *auth.Caller
	Nav    []link
	Notice string
	// Here is the page's own address.
	Here           string
	MayBrowseSinks bool
}

func render[T any](v *visit, status int, f frame, page T) error {
	data := view[T]{frame: f, Page: page, Caller: v.caller, Nav: v.navigation(f.Section), Notice: v.takeNotice(),
		Here: v.request.URL.RequestURI(), MayBrowseSinks: v.mayBrowseSinks()}
	v.page.Reset()
	if err := templates()[f.Template].ExecuteTemplate(&v.page, "layout", data); err != nil {
		v.page.Reset()
		return err
	}
	v.out.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.out.WriteHeader(status)
	return nil
}

// navigation lists the pages that the visitor can use.
func (v *visit) navigation(section string) (links []link) {
	add := func(text, address string, allowed bool) {
		if allowed {
			links = append(links, link{Text: text, URL: address, Current: address == section})
		}
	}
	add("Status", "/", v.may(bundle.StatusView))
	add("Files", "/files", v.may(bundle.DeltaFileMetadataView))
	add("Errors", "/errors", v.may(bundle.StatusView))
	add("Upload", "/upload", v.may(bundle.DeltaFileIngress) || v.may(bundle.DeltaFileImport))
	add("Sinks", "/sinks", v.mayBrowseSinks())
	return links
}

type asset struct {
	content []byte
	version string
}

var assets = sync.OnceValue(func() map[string]asset {
	all := map[string]asset{}
	entries, _ := embedded.ReadDir("assets") // what is embedded can be read
	for _, entry := range entries {
		content, _ := embedded.ReadFile("assets/" + entry.Name())
		sum := sha256.Sum256(content)
		all[entry.Name()] = asset{content: content, version: hex.EncodeToString(sum[:6])}
	}
	return all
})

func assetURL(name string) string { return "/assets/" + name + "?v=" + assets()[name].version }

func serveAsset(w http.ResponseWriter, r *http.Request) {
	file, found := assets()[r.PathValue("name")]
	if !found {
		http.NotFound(w, r)
		return
	}
	// During a rolling update a page may ask for a version that this replica lacks.
	if r.URL.Query().Get("v") == file.version {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	http.ServeContent(w, r, r.PathValue("name"), time.Time{}, bytes.NewReader(file.content))
}
