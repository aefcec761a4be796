package flowfile_test

import (
	"errors"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/deltagate/deltagate/dataplane/flowfile"
)

func TestV3Bytes(t *testing.T) {
	short, long := strings.Repeat("s", 65_534), strings.Repeat("l", 65_535)
	want := file{attributes{"é": "", "b": long, "a": short}, "hi"}
	golden := "NiFiFF3\x00\x03" +
		"\x00\x01a\xff\xfe" + short +
		"\x00\x01b\xff\xff\x00\x00\xff\xff" + long +
		"\x00\x02\xc3\xa9\x00\x00" +
		"\x00\x00\x00\x00\x00\x00\x00\x02hi"
	header := flowfile.AppendHeader([]byte("kept"), flowfile.Header{Attributes: want.Attributes, Size: 2})
	if string(header)+"hi" != "kept"+golden {
		t.Error("AppendHeader wrote other bytes")
	}
	if got, err := readAll(strings.NewReader(golden), flowfile.V3, limit); err != nil || !reflect.DeepEqual(got, []file{want}) {
		t.Errorf("read %d files, %v", len(got), err)
	}
}

func TestV1TARsMayBePadded(t *testing.T) {
	padding := strings.Repeat("\x00", 100<<9)
	last := tarOf("./flowfile.attributes", propertiesOf(sample[2].Attributes), "./flowfile.content", sample[2].Content)
	stream := pack(flowfile.V1, sample[:2]...) + padding + last + padding
	if got, err := readAll(strings.NewReader(stream), flowfile.V1, limit); err != nil || !reflect.DeepEqual(got, sample) {
		t.Errorf("got %q, %v", got, err)
	}
}

func entry(value string) string {
	return prolog + `<properties><entry key="k">` + value + `</entry></properties>`
}

var documents = map[string]attributes{
	entry("  a\tb  "):                         {"k": "  a\tb  "},
	entry("&amp;lt; &amp;#27; &#38;#27;"):     {"k": "&lt; &#27; &#27;"},
	entry("&lt;&gt;&quot;&apos;"):             {"k": `<>"'`},
	entry("&#27;[0m&#x1B;&#0;&#128;"):         {"k": "\x1b[0m\x1b\x00\u0080"},
	entry("😀&#x1F600;&#xd83d;&#xde00;"):       {"k": "😀😀😀"},
	entry("a\r\nb\rc&#13;\n"):                 {"k": "a\nb\nc\r\n"},
	entry("a<!-- &#27; <![CDATA[ -->&#27;"):   {"k": "a\x1b"},
	entry("<![CDATA[<&amp;&#27;`]]>&#27;"):    {"k": "<&amp;&#27;`\x1b"},
	entry("` `` `&#27; &#96;&#96; `&amp;#1;"): {"k": "` `` `\x1b `` `&#1;"},
	"\uFEFF" + entry("v") + "\r\n":            {"k": "v"},
	"<properties/>":                           {},

	`<properties><comment>c</comment><entry key='&#7;'/><entry key=""></entry></properties>`: {"\a": "", "": ""},
}

func TestV1Attributes(t *testing.T) {
	for document, want := range documents {
		got, err := readAll(strings.NewReader(packV1(document, "x")), flowfile.V1, limit)
		if err != nil || !reflect.DeepEqual(got, []file{{want, "x"}}) {
			t.Errorf("%q: got %q, %v; want %q", document, got, err, want)
		}
	}
}

func FuzzV1Attributes(f *testing.F) {
	for document := range documents {
		f.Add(document)
	}
	f.Fuzz(func(t *testing.T, document string) {
		checkStream(t, flowfile.V1, []byte(packV1(document, "")))
	})
}

func TestRefusalsNameTheirCause(t *testing.T) {
	const v1, v2, v3 = flowfile.V1, flowfile.V2, flowfile.V3
	malformed, tooLarge := flowfile.ErrMalformed, flowfile.ErrTooLarge
	for _, c := range []struct {
		version flowfile.Version
		stream  string
		want    error
		cause   string
	}{
		{v3, "", malformed, "empty"},
		{v3, pack(v3, sample...) + "NiFiFF2", malformed, `FlowFile 4: malformed: it starts with "NiFiFF2"`},
		{v2, "\x00\x00", malformed, "no attributes"},
		{v2, "\x00\x01\x00\x01\xc3\x00\x01\xa9", malformed, "attribute 1 is not valid UTF-8"},
		{v2, "\x00\x01\x00\x00\x00\x00\x80\x00\x00\x00\x00\x00\x00\x00", malformed, "negative size"},
		{v2, "\xff\xff\xff\xff\xff\xff", tooLarge, "100 bytes"},
		{v2, "\x00\x01\xff\xff\xff\xff\xff\xff", tooLarge, "100 bytes"},
		{v1, tarOf(), malformed, "empty"},
		{v1, strings.Repeat("text", 200), malformed, "invalid tar header"},
		{v1, tarOf("flowfile.content", ""), malformed, "flowfile.attributes belongs"},
		{v1, tarOf("flowfile.attributes", entry("")), malformed, "no flowfile.content"},
		{v1, tarOf("flowfile.attributes", entry(""), "flowfile.content", "", "more", ""), malformed, `extra entry, "more"`},
		{v1, packV1(strings.Repeat(" ", 1<<17), "")[:512], tooLarge, "their XML has 131072"},
		{v1, sparseV1(), malformed, "flowfile.content is sparse"},
		{v1, packV1(prolog, ""), malformed, "no <properties>"},
		{v1, packV1("<properties>", ""), malformed, "unexpected EOF"},
		{v1, packV1("<properties/><properties/>", ""), malformed, "unexpected <properties>"},
		{v1, packV1("<properties>v</properties>", ""), malformed, "text outside"},
		{v1, packV1("<properties><entry/></properties>", ""), malformed, "no key"},
		{v1, packV1(`<?xml version="1.0" encoding="UTF-16"?>`, ""), malformed, "only UTF-8"},
		{v1, packV1(`<!DOCTYPE p [<!ENTITY e "x">]><properties><entry key="&e;"/></properties>`, ""), malformed, "&e;"},
		{v1, packV1(entry("<b/>"), ""), malformed, "unexpected <b>"},
		{v1, packV1(entry("\xff"), ""), malformed, "invalid UTF-8"},
		{v1, packV1(entry("&#xd83d;"), ""), malformed, "character reference"},
		{v1, packV1(entry("&#xde00;&#xd83d;"), ""), malformed, "character reference"},
		{v1, packV1(entry("&#x110000;"), ""), malformed, "character reference"},
		{v1, packV1(entry("&#27"), ""), malformed, "character reference"},
	} {
		_, err := readAll(strings.NewReader(c.stream), c.version, 100)
		if !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("v%d: got %v; want %v: %s", c.version, err, c.want, c.cause)
		}
	}
}

func TestRepeatedKeysAreGivenNoRoom(t *testing.T) {
	const count = 1 << 20
	stream := "\xff\xff\x00\x10\x00\x00" + strings.Repeat("\x00", 4*count+8)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := flowfile.NewReader(strings.NewReader(stream), flowfile.V2, count).Next()
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || allocated > 64*count {
		t.Errorf("got %v, and %d bytes were allocated", err, allocated)
	}
}
