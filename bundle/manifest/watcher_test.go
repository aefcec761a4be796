package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/deltagate/deltagate/bundle"
)

// watched is a directory of manifests with a Watcher on it.
type watched struct {
	*Watcher
	t   *testing.T
	out bytes.Buffer
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeDir(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func watch(t *testing.T, files map[string]string) *watched {
	t.Helper()
	w := &watched{t: t}
	var err error
	w.Watcher, _, err = NewWatcher(writeDir(t, files), slog.New(slog.NewTextHandler(&w.out, nil)))
	must(t, err)
	return w
}

func (w *watched) write(name, text string) {
	must(w.t, os.WriteFile(filepath.Join(w.path, name), []byte(text), 0o600))
}

// settle returns the bundle in effect once the files have been left alone.
func (w *watched) settle() *bundle.Bundle {
	w.poll()
	w.poll()
	return w.bundle
}

var (
	goodSource  = doc("DataSource", "a", "maxFileSize: 7") + doc("EgressSink", "s", "dropMetadata: true")
	goodAccount = tokenAccount("c", "t") + secretDoc("t", "stringData: {token: x}")
)

func TestMistakesKeepSourcesAndLockAccounts(t *testing.T) {
	edit := func(replacements ...string) func(*watched) {
		return func(w *watched) {
			w.write("m.yaml", strings.NewReplacer(replacements...).Replace(goodSource+goodAccount))
		}
	}
	for name, mistake := range map[string]func(*watched){
		"bad fields":     edit("spec: {", "spec: {x: 1, "),
		"misspelt kinds": edit("DataSource", "Datasource", "EgressSink", "Sink", "Account", "Acount"),
		"no kinds":       edit("kind:", "type:"),
		"no names":       edit("  name:", "  nom:"),
		"bad names":      edit("  name: ", "  name: X"),
		"bad versions":   edit("v1alpha1", "v2"),
		"no separators":  edit("---\n", ""),
		"bad syntax":     edit("}", ""),
		"duplicates":     func(w *watched) { w.write("copy.yaml", goodSource+goodAccount) },
		"no directory":   func(w *watched) { must(w.t, os.RemoveAll(w.path)) },
		"unreadable file": func(w *watched) {
			must(w.t, os.Remove(filepath.Join(w.path, "m.yaml")))
			must(w.t, os.Symlink("nowhere", filepath.Join(w.path, "m.yaml")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := watch(t, map[string]string{"m.yaml": goodSource + goodAccount})
			good := w.bundle
			mistake(w)
			b := w.settle()
			equal(t, b.DataSources, []bundle.DataSource{{Name: "a", MaxFileSize: 7, Retention: KeepAll()}})
			equal(t, b.EgressSinks, good.EgressSinks)
			if len(b.Accounts) == 0 {
				t.Error("no Account is left to keep the server closed")
			}
			for _, account := range b.Accounts {
				equal(t, account, bundle.Account{Name: account.Name})
			}
			contains(t, w.out.String(), "level=ERROR")

			must(t, os.RemoveAll(w.path))
			must(t, os.Mkdir(w.path, 0o700))
			w.write("m.yaml", goodSource+goodAccount)
			equal(t, w.settle(), good)
		})
	}
}

func TestBrokenFileStopsNoOtherAndKeepsItsAliases(t *testing.T) {
	w := watch(t, map[string]string{"a.yaml": doc("DataSource", "a", "aliases: [X]"), "b.yaml": doc("DataSource", "b", "")})
	w.write("a.yaml", "{")
	w.settle()
	w.write("b.yaml", doc("DataSource", "b", "paused: true, aliases: [X]"))
	equal(t, w.settle().DataSources, []bundle.DataSource{{Name: "a", Aliases: []string{"X"}, Retention: KeepAll()}, {Name: "b", Paused: true}})
}

func TestAccountMovedToABrokenFileKeepsTheServerClosed(t *testing.T) {
	w := watch(t, map[string]string{"a.yaml": goodSource + goodAccount})
	w.write("a.yaml", goodSource)
	w.write("b.yaml", goodAccount+"{")
	equal(t, w.settle().Accounts, []bundle.Account{{Name: "c"}})
}

func TestDeletionsNeverFallBack(t *testing.T) {
	w := watch(t, map[string]string{"a.yaml": goodSource, "b.yaml": goodAccount})
	must(t, os.Remove(filepath.Join(w.path, "b.yaml")))
	w.write("a.yaml", doc("EgressSink", "s", "x: 1"))
	want := &bundle.Bundle{EgressSinks: []bundle.EgressSink{{Name: "s", DropMetadata: true}}}
	equal(t, w.settle(), want)
	w.write("b.yaml", doc("DataSource", "a", "x: 1"))
	equal(t, w.settle(), want)
}

func TestHalfSavedFileIsNotApplied(t *testing.T) {
	w := watch(t, map[string]string{"m.yaml": goodSource + goodAccount})
	for _, text := range []string{"", goodSource, goodSource + goodAccount} {
		w.write("m.yaml", text)
		equal(t, w.poll(), nil)
	}
	equal(t, w.poll(), nil)
}

func TestProblemsAreLoggedOncePerChange(t *testing.T) {
	w := watch(t, map[string]string{"m.yaml": goodSource + doc("DataSource", "b", "typo: 1")})
	w.settle()
	equal(t, strings.Count(w.out.String(), "spec.typo"), 1)
	w.write("n.yaml", goodAccount)
	w.settle()
	w.settle()
	equal(t, strings.Count(w.out.String(), "spec.typo"), 2)
}

func TestRunAppliesChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := watch(t, map[string]string{"m.yaml": goodSource})
		applied := make(chan *bundle.Bundle)
		go w.Run(t.Context(), func(b *bundle.Bundle) { applied <- b })
		w.write("m.yaml", goodSource+goodAccount)
		equal(t, <-applied, mustLoad(t, goodSource+goodAccount))
	})
}

func TestPipeIsReadOnce(t *testing.T) {
	r, pipe, err := os.Pipe()
	must(t, err)
	defer r.Close()
	_, err = pipe.WriteString(goodSource)
	must(t, errors.Join(err, pipe.Close()))
	w, _, err := NewWatcher(fmt.Sprint("/dev/fd/", r.Fd()), slog.New(slog.DiscardHandler))
	must(t, err)
	equal(t, (&watched{Watcher: w}).settle(), mustLoad(t, goodSource))
}

func TestFirstLoadFails(t *testing.T) {
	for want, path := range map[string]string{
		"cannot be read":       filepath.Join(t.TempDir(), "absent"),
		"not valid YAML":       writeDir(t, map[string]string{"a.yaml": goodSource, "b.yaml": "{"}),
		ErrNoResources.Error(): writeDir(t, map[string]string{"a.yaml": tokenAccount("c", "absent")}),
	} {
		_, _, err := NewWatcher(path, slog.New(slog.DiscardHandler))
		contains(t, fmt.Sprint(err), want)
	}
}

func TestDirectoryIsReadLikeAMountedConfigMap(t *testing.T) {
	dir := writeDir(t, map[string]string{
		"..2026/a.yaml": "", "b.YML": "", "c.Json": "", ".hidden.yaml": "", "d.yaml~": "", "e.yaml/f.yaml": "",
	})
	must(t, os.Symlink("..2026", filepath.Join(dir, "..data")))
	must(t, os.Symlink("..data/a.yaml", filepath.Join(dir, "a.yaml")))
	var names []string
	for _, file := range ReadPath(dir) {
		must(t, file.Err)
		names = append(names, filepath.Base(file.Name))
	}
	equal(t, names, []string{"a.yaml", "b.YML", "c.Json"})
}
