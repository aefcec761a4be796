package egresssink

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/deltagate/deltagate/dataplane/disk"
)

func TestDistinctNamesNeverOverwriteEachOther(t *testing.T) {
	dir := t.TempDir()
	sink := open(t, Options{Dir: dir})
	names := []string{
		"x", "a/x", "b/x", "a//x", "./x", "/x", "x/", `a\x`, "x\x00", "..", "../x", "a", "x/y",
		strings.Repeat("n", 250), strings.Repeat("n", maxNameBytes), "x.POST.metadata.json", safeName("a"),
	}
	for range 2 {
		var files []File
		for i, name := range names {
			files = append(files, file(name, fmt.Sprint(i), 0))
		}
		deliver(t, sink, files...)
		if found := contents(t, dir); len(found) != 2*len(names) {
			t.Fatalf("%d names gave %.70q", len(names), found)
		}
	}
	must(t, os.RemoveAll(dir+"/f/a"))
	deliver(t, sink, file("a", "again", 1))
	if got := contents(t, dir)["f/"+safeName("a")]; got != "again" {
		t.Errorf("the diverted name moved: %q", got)
	}
}

func inFlow(flow string, f File) File {
	f.Flow = flow
	return f
}

// bare returns a sink that writes no metadata files, and its directory.
func bare(t *testing.T) (*Sink, string) {
	dir := t.TempDir()
	return open(t, Options{Dir: dir, DropMetadata: true}), dir
}

func TestFlowAndNameJoinIntoOnePath(t *testing.T) {
	sink, dir := bare(t)
	deliver(t, sink, inFlow("eu/orders", file("x", "old", 1)), inFlow("./eu//orders/", file("d/y", "y", 1)), inFlow("a..b/.c", file("z", "z", 1)))
	deliver(t, sink, inFlow("eu", file("orders/x", "new", 3)))
	deliver(t, sink, inFlow("eu/orders", file("x", "late", 2)))
	expect(t, dir, map[string]string{"eu/orders/x": "new", "eu/orders/d/y": "y", "a..b/.c/z": "z"})
}

func TestAFlowThatCannotStandGetsASafeName(t *testing.T) {
	sink, dir := bare(t)
	want := map[string]string{"eu/orders": "in the way"}
	deliver(t, sink, inFlow("eu", file("orders", "in the way", 0)))
	for _, flow := range []string{"eu/orders", "eu/orders/de", "a/\n", "a/x.POST.metadata.json", strings.Repeat("long/", 60) + "x"} {
		deliver(t, sink, inFlow(flow, file("d/x", flow, 2)))
		want[safeName(flow)+"/d/x"] = flow
	}
	expect(t, dir, want)

	// Once the conflict is gone, only the diverted name stays diverted, also after a restart.
	must(t, sink.Close())
	must(t, os.Remove(dir+"/eu/orders"))
	delete(want, "eu/orders")
	deliver(t, open(t, Options{Dir: dir, DropMetadata: true}), inFlow("eu/orders", file("d/x", "late", 1)), inFlow("eu/orders", file("y", "y", 1)))
	want["eu/orders/y"] = "y"
	expect(t, dir, want)
}

func TestLinksLeadNowhere(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(outside+"/x", []byte("precious"), 0o600))
	must(t, os.Mkdir(dir+"/f", 0o700))
	for link, target := range map[string]string{
		"g": outside, "f/dir": outside, "f/x": outside + "/x", "f/dangling": outside + "/new", "f/y.POST.metadata.json": outside + "/x",
	} {
		must(t, os.Symlink(target, dir+"/"+link))
	}
	deliver(t, open(t, Options{Dir: dir}), file("dir/x", "1", 0), file("x", large("2"), 0), file("dangling", "3", 0), file("y", "4", 0),
		inFlow("g", file("x", "5", 0)), inFlow("f/dir", file("x", "6", 0)))
	want := pairs(safeName("dir/x"), "1", safeName("x"), large("2"), safeName("dangling"), "3", "y", "4")
	for flow, content := range map[string]string{"g": "5", "f/dir": "6"} {
		want[safeName(flow)+"/x"], want[safeName(flow)+"/x.POST.metadata.json"] = content, metadataOf(content)
	}
	expect(t, dir, want)
	expect(t, outside, map[string]string{"x": "precious"})
}

func TestThePrivateDirectoryCannotBeALink(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	must(t, os.Symlink(outside, dir+"/"+PrivateDir))
	if _, err := Open(Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), PrivateDir) {
		t.Error(err)
	}
}

func TestSpellingsStayApartWhereCaseIsIgnored(t *testing.T) {
	sink, dir := bare(t)
	sink.volume.naming.ignoresCase = true
	// This finds only what was first written in lower case, as all is here.
	sink.volume.lookup = func(folder *disk.Folder, name string) (disk.Entry, bool, error) {
		if found, exists, err := folder.Lookup(name); exists || err != nil {
			return found, exists, err
		}
		return folder.Lookup(strings.ToLower(name))
	}
	want := map[string]string{"f/a": "a", "f/b": "b", "f/d/x": "d/x", "f/\u00e9": "\u00e9", safeName("F") + "/a": "F"}
	for _, name := range []string{"A", "e\u0301", "B", "D/x", "a.post.METADATA.json"} {
		want["f/"+safeName(name)] = name
	}
	for range 2 {
		for _, names := range [][]string{{"a", "A", "b", "d/x", "\u00e9", "e\u0301"}, {"B", "D/x", "a.post.METADATA.json"}} {
			var files []File
			for _, name := range names {
				files = append(files, file(name, name, 0))
			}
			deliver(t, sink, files...)
		}
		deliver(t, sink, inFlow("F", file("a", "F", 0)))
		expect(t, dir, want)
	}
}

func awkwardPath() *rapid.Generator[string] {
	element := rapid.SampledFrom([]string{
		"a", "a", "b", "b", "", ".", "..", "é", "\xff", "\n", "a.POST.metadata.json", safeName("a"), PrivateDir,
		strings.Repeat("n", 236), strings.Repeat("n", 237), strings.Repeat("é", 128),
	})
	return rapid.Map(rapid.SliceOfN(element, 1, 3), func(elements []string) string { return strings.Join(elements, "/") })
}

func TestAnyNamesEndAsOneFileEachWithTheLatestContent(t *testing.T) {
	parent := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		dir, err := os.MkdirTemp(parent, "")
		must(r, err)
		sink, err := Open(Options{Dir: dir})
		must(r, err)
		defer sink.Close()
		// No flow lies inside another, where two names would join into one path.
		flows := rapid.SampledFrom([]string{"f", "g/a", "g/b", "\t"})
		names := rapid.SampledFrom(rapid.SliceOfN(awkwardPath().Filter(func(s string) bool { return s != "" }), 1, 6).Draw(r, "names"))
		latest := map[[2]string]int{}
		var files []File
		for i, at := range rapid.Permutation([]int{1, 2, 3, 4, 5, 6, 7, 8}).Draw(r, "times") {
			f := inFlow(flows.Draw(r, "flow"), file(names.Draw(r, "name"), fmt.Sprint(at), at))
			latest[[2]string{f.Flow, f.Name}] = max(at, latest[[2]string{f.Flow, f.Name}])
			if files = append(files, f); i == 7 || rapid.Bool().Draw(r, "send") {
				deliver(r, sink, files...)
				files = nil
			}
		}
		var got, want []string
		for _, at := range latest {
			want = append(want, fmt.Sprint(at))
		}
		tree := contents(r, dir)
		for path, content := range tree {
			if tree[metadataName(path, defaultMethod)] == metadataOf(content) {
				got = append(got, content)
			}
		}
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) || len(tree) != 2*len(want) {
			r.Fatalf("want the contents %q in %.60q", want, tree)
		}
	})
}

func FuzzNames(f *testing.F) {
	for _, text := range []string{"a", "a/b", "../a", "/", "./.deltagate", "a\x00\xff", safeName("a"), strings.Repeat("é", 500)} {
		f.Add(text, "x", "y")
		f.Add("f", text, "a")
	}
	f.Fuzz(func(t *testing.T, flow, name, other string) {
		if (&File{Flow: flow, Name: name}).check() != nil {
			return
		}
		n, flow := naming{ignoresCase: true}, path.Clean(flow)
		others := slices.Collect(n.places(&entry{flow: flow, name: other}))
		for place := range n.places(&entry{flow: flow, name: name}) {
			elements := strings.Split(metadataName(place, defaultMethod), "/")
			if !fs.ValidPath(place) || strings.EqualFold(elements[0], PrivateDir) || len(place) > 1000 ||
				strings.ContainsFunc(place, unicode.IsControl) || n.looksLikeMetadata(path.Base(place)) ||
				slices.ContainsFunc(elements, func(e string) bool { return len(e) > maxElement }) {
				t.Errorf("%q is no place for a file", place)
			}
			if name != other && slices.Contains(others, place) {
				t.Errorf("%q and %q share %q", name, other, place)
			}
		}
	})
}
