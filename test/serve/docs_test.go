package serve_test

import (
	"crypto/rand"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/deltagate/deltagate/dataplane/server/servertest"
	"github.com/deltagate/deltagate/test/binary"
	"github.com/deltagate/deltagate/test/programs"
)

const root = "../.."

func pages(t *testing.T) []string {
	top, err := filepath.Glob(root + "/*.md")
	must(t, err)
	docs, err := filepath.Glob(root + "/docs/*.md")
	must(t, err)
	return append(top, docs...)
}

func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func blocks(language, page string) []string {
	return matches("(?ms)^```"+language+"\n(.*?)^```", read(page))
}

// The commands of a page run in order, against a server that holds a delivered file and one with an error.
func TestTheManualsCommandsWork(t *testing.T) {
	curl := programs.Need(t, "curl")
	const config = `{apiVersion: deltagate.io/v1alpha1, kind: EgressSink, metadata: {name: egress-sink}}
---
{apiVersion: deltagate.io/v1alpha1, kind: DataSource, metadata: {name: default}, spec: {routes: [{name: out, to: {name: egress-sink}}]}}
---
{apiVersion: deltagate.io/v1alpha1, kind: DataSource, metadata: {name: faulty}, spec: {routes: [{name: out, to: {name: egress-sink}, when: "int(name) > 0"}]}}
`
	for _, page := range []string{"api", "cli", "runbook", "backup"} {
		t.Run(page, func(t *testing.T) {
			dir := t.TempDir()
			must(t, os.Mkdir(filepath.Join(dir, "invoices"), 0o700))
			for _, name := range []string{"config.yaml", "report.csv", "invoices/1.txt"} {
				must(t, os.WriteFile(filepath.Join(dir, name), []byte(config), 0o600))
			}
			url := binary.Serve(t, filepath.Join(dir, "data"), "--config", filepath.Join(dir, "config.yaml")).URL
			send(t, url, "default", "")
			servertest.Eventually(t, "the file appears", func() bool { return read(dir, "data", "egress-sink", "default", "a.txt") != "" })

			commands := slices.DeleteFunc(blocks("sh", root+"/docs/"+page+".md"), regexp.MustCompile("kubectl|helm|…").MatchString)
			script := strings.NewReplacer("http://127.0.0.1:8080", url, "https://other.example.com", binary.Serve(t, t.TempDir()).URL,
				"curl ", curl+" --fail-with-body --noproxy '*' ").Replace(strings.Join(commands, ""))
			shell := exec.Command("sh", "-exc", "DID=$(deltagate send -s faulty -o did report.csv)\n"+script)
			shell.Dir, shell.Env = dir, []string{"PATH=" + filepath.Dir(binary.Path), "DELTAGATE_URL=" + url}
			if must(t, programs.Complete(shell)); script == "" {
				t.Error("the page has no commands")
			}
		})
	}
}

func TestTheManualsManifestsAreValid(t *testing.T) {
	checked := 0
	for _, page := range pages(t) {
		for _, block := range blocks("yaml", page) {
			if !strings.Contains(block, "apiVersion: deltagate.io") {
				continue
			}
			checked++
			file := filepath.Join(t.TempDir(), "example.yaml")
			// An example leaves its token empty, so that nobody deploys it as it is.
			must(t, os.WriteFile(file, []byte(strings.ReplaceAll(block, `token: ""`, "token: "+rand.Text())), 0o600))
			if output, err := exec.Command(binary.Path, "validate", file).CombinedOutput(); err != nil {
				t.Errorf("%s: %s", page, output)
			}
		}
	}
	if checked == 0 {
		t.Error("no manifest was found")
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	anchors := func(page string) (anchors []string) {
		for _, heading := range matches(`(?m)^#+ (.*)$`, read(page)) {
			anchors = append(anchors, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
		}
		return anchors
	}
	for _, page := range pages(t) {
		for _, link := range matches(`\]\(([^):\s]+)\)`, read(page)) {
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors(target), anchor) {
				t.Errorf("%s links to %s", page, link)
			}
		}
	}
}

func TestEachGuaranteeNamesTestsThatExist(t *testing.T) {
	var tests []string
	must(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, "_test.go") {
			tests = append(tests, matches(`(?m)^func (Test\w+)`, read(path))...)
		}
		return err
	}))
	for _, name := range matches("`(Test\\w+)`", read(root, "docs", "guarantees.md")) {
		if !slices.Contains(tests, name) {
			t.Errorf("there is no %s", name)
		}
	}
}
