package ui_test

import (
	"bufio"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

func TestSignInsAndWhatFollowsAreAudited(t *testing.T) {
	config := servertest.Default()
	config.Accounts = []bundle.Account{{Name: "ops", PasswordSHA256: bundle.HashSecret("secret-right"), Permissions: []bundle.Permission{bundle.Admin}}}
	v := start(t, config)
	file := "/files/" + v.store("the content")
	for _, refused := range []page{
		v.get(file + "/download"), v.with("Authorization", "Bearer secret-wrong").get("/"), v.post(file+"/annotations", nil),
		v.post("/sign-in", url.Values{"account": {"secret-misplaced"}, "secret": {"secret-wrong"}}),
	} {
		if challenges := refused.want(http.StatusUnauthorized, "Sign in").header.Values("WWW-Authenticate"); strings.Contains(strings.Join(challenges, ""), "Basic") {
			t.Errorf("a page challenges with %q", challenges)
		}
	}
	right, foreign := url.Values{"account": {"ops"}, "secret": {"secret-right"}, "next": {file}}, "http://localhost:1"
	v.with("Origin", foreign).post("/sign-in", right).want(http.StatusForbidden)
	cookie, _, _ := strings.Cut(v.post("/sign-in", right).want(http.StatusSeeOther).header.Get("Set-Cookie"), ";")
	v = v.with("Cookie", cookie)
	v.with("Origin", foreign).post(file+"/annotations", url.Values{"key": {"forged"}}).want(http.StatusForbidden)
	v.with("Sec-Fetch-Site", "cross-site").with("Sec-Fetch-Dest", "document").get("/files/export").want(http.StatusForbidden)
	v.post(file+"/annotations", url.Values{"key": {"own"}}).want(http.StatusSeeOther)
	v.with("Range", "bytes=4-").get(file+"/download").want(http.StatusPartialContent, "content")
	must(t, v.server.Stop())

	log := v.server.Audit.String()
	for _, entry := range []string{
		`"action":"sign-in","account":"","from":"127.0.0.1","status":401`, `"action":"sign-in","account":"ops","from":"127.0.0.1","status":200`,
		`"action":"page","account":"","from":"127.0.0.1","status":401`, `"action":"page","account":"","from":"127.0.0.1","status":403`,
		`"action":"annotate","account":"ops","from":"127.0.0.1","status":200`, `"action":"content","account":"ops","from":"127.0.0.1","status":206`,
	} {
		if !strings.Contains(log, entry) {
			t.Errorf("the log lacks %s:\n%s", entry, log)
		}
	}
	if strings.Contains(log, "secret-") || strings.Contains(log, "forged") {
		t.Errorf("the log has too much:\n%s", log)
	}
}

func TestASenderWithAWrongURLNeverGetsASuccess(t *testing.T) {
	v := start(t, servertest.Default())
	for path, status := range map[string]int{"/": 404, "/files": 404, "/deltafile/ingress": 404, "//api/v2/deltafile/ingress": 404, "/upload": 400} {
		v.do(http.MethodPost, path, "text/plain", "x").want(status)
	}
	v.with("Accept", "text/html").get("/nowhere").want(http.StatusNotFound, "There is no page")
}

func TestAnUploadThatIsCutOffStoresNothing(t *testing.T) {
	v := start(t, servertest.Default())
	var body strings.Builder
	form := multipart.NewWriter(&body)
	must(t, form.WriteField("dataSource", "default"))
	must(t, form.WriteField("metadataFile", "\ufeff{\r\n\"k\": \"é\"\r\n}\r\n"))
	for _, name := range []string{"whole", "cut"} {
		part, err := form.CreateFormFile("file", name)
		must(t, err)
		_, err = part.Write([]byte(strings.Repeat("x", 100_000)))
		must(t, err)
	}
	v.do(http.MethodPost, "/upload", form.FormDataContentType(), body.String()).want(http.StatusBadRequest, "whole Stored", "cut Not stored")
	found, err := v.api.Search(t.Context(), api.SearchRequest{})
	if must(t, err); len(found.DeltaFiles) != 1 || found.DeltaFiles[0].Name != "whole" || found.DeltaFiles[0].Metadata["k"] != "é" {
		t.Errorf("stored is %+v", found.DeltaFiles)
	}
}

func TestContentIsShownAsItWasSaved(t *testing.T) {
	v := start(t, servertest.Default())
	long := v.store(strings.Repeat("0123456789abcde\n", 1<<16) + "the end")
	for address, shows := range map[string]string{
		v.store("\xff\xfe{\x00\"\x00\xe9\x00\"\x00:\x001\x00}\x00"): `{ "é": 1 }`,
		v.store("\ufeff[1,\r\n2]"):                                  "[ 1, 2 ]",
		v.store("caf\xe9\r\nnoir"):                                  "café noir",
		v.store("\x00\x01<b>"):                                      "00000000 00 01 3c 62 3e ..<b>",
		v.store("BMI,name\n22,Zoë"):                                 "BMI,name 22,Zoë",
		v.store(""):                                                 "This file is empty.",
		long + "?offset=1+MiB":                                      "the end Bytes 1,048,576 to 1,048,583",
		long + "?offset=99999999":                                   "the end",
		long + "?view=hex&offset=0x10001":                           "00010001 31 32",
		long + "?offset=-1":                                         "An offset is a number of bytes",
	} {
		if body := v.get("/files/"+address).want(http.StatusOK, shows).body; len(body) > 100<<10 {
			t.Errorf("the page of %s has %d bytes", address, len(body))
		}
	}
}

func TestAResumedDownloadNeverJoinsTwoFilesOfOneName(t *testing.T) {
	v := start(t, servertest.Default())
	const download = "/sinks/egress-sink/default/a.txt?download"
	deliver := func(content string) (got page) {
		v.store(content)
		servertest.Eventually(t, "the sink has "+content, func() bool {
			got = v.get(download)
			return got.body == content
		})
		return got
	}
	resume := v.with("Range", "bytes=4-").with("If-Range", deliver("the first").header.Get("Etag"))
	resume.get(download).want(http.StatusPartialContent, "first")
	deliver("its successor")
	resume.get(download).want(http.StatusOK, "its successor")
}

func TestStalledSignInsAreBoundedAndKeepNoSenderOut(t *testing.T) {
	v := start(t, servertest.Default())
	const stalled = 300
	refused := make(chan bool, stalled)
	for range stalled {
		conn, err := net.Dial("tcp", strings.TrimPrefix(v.url, "http://"))
		must(t, err)
		defer conn.Close()
		_, err = io.WriteString(conn, "POST /sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 9\r\n\r\n")
		must(t, err)
		go func() {
			line, _ := bufio.NewReader(conn).ReadString('\n')
			refused <- strings.Contains(line, " 503 ")
		}()
	}
	for range stalled - 256 {
		if !<-refused {
			t.Fatal("a stalled sign-in ended in another way than 503")
		}
	}
	v.store("a file")
}
