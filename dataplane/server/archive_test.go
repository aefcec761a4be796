package server_test

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

type entry struct{ name, body string }

func pack(t *testing.T, entries ...entry) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, e := range entries {
		must(t, w.WriteHeader(&tar.Header{Name: e.name, Size: int64(len(e.body))}))
		_, err := io.WriteString(w, e.body)
		must(t, err)
	}
	must(t, w.Close())
	return out.String()
}

func unpack(t *testing.T, archive string) (entries []entry) {
	for r := tar.NewReader(strings.NewReader(archive)); ; {
		header, err := r.Next()
		if err == io.EOF {
			return entries
		}
		must(t, err)
		body, err := io.ReadAll(r)
		must(t, err)
		entries = append(entries, entry{header.Name, string(body)})
	}
}

func (p plane) export(filter string) string {
	p.t.Helper()
	return p.do(post, files+"/export/deltaFiles", `{"filter":`+filter+`}`).Want(200).Body
}

func (p plane) load(archive string) api.ImportResult {
	p.t.Helper()
	return servertest.Decode[api.ImportResult](p.do(post, files+"/import", archive))
}

// foreign returns the entries of a record as DeltaFi might write it: a transform
// that cuts up its parent's object, under the long keys, and then a failed sink.
func foreign(source string, day int) (did string, entries []entry) {
	did, object, parent := uuid.NewString(), uuid.NewString(), uuid.NewString()
	record := strings.NewReplacer("DID", did, "OBJECT", object, "PARENT", parent, "SOURCE", source,
		"TIME", fmt.Sprintf(`"2025-03-%02dT08:00:00.120Z"`, day)).Replace(`{
	"did":"DID","name":"in.txt","dataSource":"SOURCE","stage":"ERROR","created":TIME,"modified":TIME,
	"parentDids":["PARENT"],"contentObjectIds":["OBJECT"],"ingressBytes":6,"referencedBytes":6,"totalBytes":10,
	"terminal":false,"pinned":true,"annotations":{"seen":"no"},"flows":[
	{"id":"PARENT","name":"out","type":"DATA_SINK","number":2,"state":"ERROR","created":TIME,"modified":TIME,
	 "input":{"a":[1,0]},"errorOrFilterCause":"HTTP 503","actions":[{"n":"Send","t":"EGRESS","s":"ERROR","c":TIME,"m":TIME,"ex":"later"}]},
	{"id":"DID","name":"SOURCE","type":"REST_DATA_SOURCE","number":0,"state":"COMPLETE","created":TIME,"modified":TIME,"input":{},
	 "actions":[{"n":"IngressAction","t":"INGRESS","s":"COMPLETE","c":TIME,"m":TIME,"md":{"site":"north"},
	  "ct":[{"name":"in.txt","mediaType":"text/plain","segments":[{"uuid":"OBJECT","offset":2,"size":6,"did":"PARENT"}]}]}]},
	{"id":"OBJECT","name":"swap","type":"TRANSFORM","number":1,"state":"COMPLETE","created":TIME,"modified":TIME,"input":{"ancestorIds":[0],"topics":["t"]},
	 "actions":[{"name":"Swap","type":"TRANSFORM","state":"COMPLETE","created":TIME,"modified":TIME,"deleteMetadataKeys":["site"],
	  "content":[{"name":"out.txt","mediaType":"text/plain","tags":["x"],"segments":[
	   {"uuid":"OBJECT","offset":5,"size":3,"did":"PARENT"},{"uuid":"OBJECT","offset":2,"size":3,"did":"PARENT"}]}]},
	  {"n":"Split","t":"TRANSFORM","s":"SPLIT","c":TIME,"m":TIME}]}]}`)
	return did, []entry{{did + ".json", record}, {"content/" + did[:3] + "/" + did + "/" + object, "0123456789"}}
}

func TestFilesSurviveExportAndImportAndAreNotDeliveredAgain(t *testing.T) {
	first, second := start(t, servertest.Default()), start(t, servertest.Default())
	contents := []string{"small", "", strings.Repeat("large", 300_000)}
	var dids []string
	for _, content := range contents {
		did := first.store(content, header{"Filename": "é.txt", "Metadata": `{"k":"v"}`})
		first.do(post, files+"/annotate/"+did+"?a=b", "").Want(200)
		dids = append(dids, first.await(did, "COMPLETE").DID)
	}
	archive := first.export("{}")
	if got := second.load(archive); !slices.Equal(got.ImportedDIDs, dids) || got.Count != 3 || got.Bytes != 1_500_005 || len(got.Errors) > 0 {
		t.Fatalf("the import gives %+v", got)
	}
	for i, did := range dids {
		want, got := first.show(did), second.show(did)
		want.Deliveries, want.Imported = []api.Delivery{}, got.Imported
		if !reflect.DeepEqual(got, want) || got.Imported.IsZero() || second.content(did) != contents[i] {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	if second.export("{}") != archive {
		t.Error("the second export differs from the first")
	}
	one := first.do(get, files+"/export/"+dids[1], "").Want(200)
	if got := one.Header.Get("Content-Disposition"); got != `attachment; filename="`+dids[1]+`.tar"` || len(unpack(t, one.Body)) != 1 {
		t.Errorf("the empty file is exported as %s with %q", got, unpack(t, one.Body))
	}
	if none := first.export(`{"dataSources":["none"]}`); len(unpack(t, none)) > 0 || second.load(none).Count > 0 {
		t.Errorf("no match gives %q", none)
	}
}

// TestAnExportHasTheKeysThatDeltaFiAccepts restates DeltaFi's importer: it needs
// the keys before the bar, tolerates those after it, and fails on others and on null.
func TestAnExportHasTheKeysThatDeltaFiAccepts(t *testing.T) {
	keys := map[string]string{
		"record":   "did name dataSource stage created modified flows contentObjectIds ingressBytes referencedBytes totalBytes terminal | annotations egressed dataSinks parentDids childDids",
		"flows":    "id name type number state created modified actions input | depth errorOrFilterCause errorAcknowledged errorAcknowledgedReason",
		"actions":  "n t s c m | ct md a ec rs",
		"ct":       "name mediaType segments | tags size",
		"segments": "uuid offset size did |",
	}
	seen := map[string]bool{}
	var check func(kind string, data []byte)
	check = func(kind string, data []byte) {
		seen[kind] = true
		var object map[string]json.RawMessage
		must(t, json.Unmarshal(data, &object))
		required, _, _ := strings.Cut(keys[kind], "|")
		for key := range strings.FieldsSeq(required) {
			if object[key] == nil {
				t.Errorf("%s lacks %s", kind, key)
			}
		}
		for key, value := range object {
			if !slices.Contains(strings.Fields(keys[kind]), key) || string(value) == "null" {
				t.Errorf("%s has %s: %s", kind, key, value)
			}
			if keys[key] != "" {
				var list []json.RawMessage
				must(t, json.Unmarshal(value, &list))
				for _, item := range list {
					check(key, item)
				}
			}
		}
	}
	config := servertest.Default()
	config.DataSources[0] = servertest.Source("default", "egress-sink", "missing", "rejects")
	config.DataSources[0].Routes[2].To.Name, config.DataSources[0].Routes[2].Flow = "egress-sink", "../out"
	p := start(t, config)
	p.await(p.store("x"), "ERROR")
	p.do(post, files+"/export/errors", `{"acknowledge":true}`).Want(200)
	record := unpack(t, p.export("{}"))[0].body
	check("record", []byte(record))
	if len(seen) != len(keys) || !regexp.MustCompile(`"errorAcknowledged":"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z"`).MatchString(record) {
		t.Errorf("the record is %s", record)
	}
}

func TestAnImportedRecordKeepsItsHistory(t *testing.T) {
	p := start(t, servertest.Default())
	did, entries := foreign("elsewhere", 1)
	p.load(pack(t, entry{"README", "skipped"}, entry{"./" + entries[1].name, entries[1].body}, entries[0]))
	for pointer, want := range map[string]string{
		``: "234567", `,"flowNumber":1`: "234567", `,"flowNumber":1,"actionIndex":0`: "567234", `,"flowNumber":1,"actionIndex":1`: "567234",
		`,"flowNumber":2`: "567234", `,"flowNumber":2,"actionIndex":0,"offset":2,"size":2`: "72",
	} {
		if got := p.do(post, "/api/v2/content", `{"did":"`+did+`"`+pointer+`}`).Want(200).Body; got != want {
			t.Errorf("%s gives %q, want %q", pointer, got, want)
		}
	}
	found := p.search(`{"metadata":{"site":"north"},"errorCause":"503","createdBefore":"2025-03-02T00:00:00Z"}`)
	if len(found) != 1 || found[0].Size != 6 || found[0].ErrorCause != "HTTP 503" || len(found[0].Deliveries) > 0 {
		t.Errorf("found %+v", found)
	}
	p.do(post, files+"/annotate/"+did+"/allowOverwrites?seen=yes", "").Want(200)
	exported := unpack(t, p.export("{}"))
	if len(exported) != 2 || exported[1] != entries[1] {
		t.Fatalf("the export holds %q", exported)
	}
	for _, want := range []string{
		`"parentDids":[]`, `"pinned":true`, `"annotations":{"seen":"yes"}`, `"input":{"a":[0],"t":["t"]}`, `"n":"Swap"`, `"dk":["site"]`,
		`"offset":5,"size":3,"did":"` + did, `"tags":["x"]`, `"s":"SPLIT"`, `"ex":"later"`,
	} {
		if !strings.Contains(exported[0].body, want) {
			t.Errorf("the record lacks %s: %s", want, exported[0].body)
		}
	}
}

func TestABrokenArchiveChangesNothing(t *testing.T) {
	p := start(t, unrouted())
	_, one := foreign("a", 1)
	did, two := foreign("a", 2)
	whole := pack(t, slices.Concat(one, two)...)
	for cut := 0; cut < len(whole); cut += 256 {
		p.do(post, files+"/import", whole[:cut]).Want(400, "truncated")
	}
	for archive, cause := range map[string]string{
		strings.Repeat("not a TAR", 200):                     "not a valid TAR",
		pack(t, entry{"package.json", "{}"}):                 "not an export",
		pack(t, one[0], one[1], entry{did + ".json", "{"}):   did + ".json",
		pack(t, one[0], one[1], entry{did + ".json", "{}"}):  "no did",
		pack(t, one...) + pack(t, two...):                    "one archive at a time",
		pack(t, one[0], entry{one[1].name, whole})[:5000]:    "truncated",
		pack(t, one[1], entry{"notes/" + did + ".json", ""}): "not an export",
	} {
		p.do(post, files+"/import", archive).Want(400, cause)
	}
	p.wantNothingStored()
}

func TestARefusedRecordSparesTheOthersAndTheOriginal(t *testing.T) {
	p := start(t, unrouted())
	taken, original := foreign("a", 1)
	p.load(pack(t, original...))
	before := p.objects()
	forged := entry{original[1].name, "xxxxxxxxxx"}
	for _, archive := range []string{pack(t, original[0], forged), pack(t, forged, original[0])} {
		if got := p.load(archive); got.Count != 0 || len(got.Errors) != 1 || !slices.Equal(p.objects(), before) {
			t.Errorf("a duplicate gives %+v and the objects %v", got, p.objects())
		}
	}

	good, fine := foreign("a", 2)
	short, cut := foreign("a", 3)
	thief := uuid.NewString() // it names the stored file's object, and brings none
	got := p.load(pack(t, original[0], forged, fine[0], fine[1], fine[0], cut[0], entry{cut[1].name, "012"},
		entry{thief + ".json", strings.Replace(original[0].body, taken, thief, 1)}))
	report := strings.Join(got.Errors, "\n")
	for _, want := range []string{taken + ".*already exists", good + ".*already exists", short + ".*outside", thief + ".*lacks"} {
		if !regexp.MustCompile(want).MatchString(report) {
			t.Errorf("the errors lack %s: %s", want, report)
		}
	}
	if !slices.Equal(got.ImportedDIDs, []string{good}) || got.Bytes != 10 || p.content(taken) != "234567" || len(p.search("{}")) != 2 {
		t.Errorf("the import gives %+v", got)
	}
}

func TestErrorsComeOutOldestFirstUntilAcknowledged(t *testing.T) {
	p := start(t, sources(bundle.DataSource{Name: "default"}))
	p.store("not an error")
	byDay := map[int]string{}
	for _, day := range []int{3, 1, 2} {
		did, entries := foreign("a", day)
		p.load(pack(t, entries...))
		byDay[day] = did
	}
	expect := func(request string, days ...int) {
		t.Helper()
		reply := p.do(post, files+"/export/errors", request).Want(200)
		entries := unpack(t, reply.Body)
		if name := reply.Header.Get("Content-Disposition"); len(entries) != 2*len(days) ||
			!regexp.MustCompile(`"errored_delta_files_\d{4}-\d\d-\d\d_\d{6}-\d{3}\.tar"`).MatchString(name) {
			t.Fatalf("%s gives %d entries as %s", request, len(entries), name)
		}
		for i, day := range days {
			if entries[2*i].name != byDay[day]+".json" {
				t.Errorf("%s: file %d is not that of day %d", request, i, day)
			}
		}
	}
	expect("", 1, 2, 3)
	expect(`{"maxCount":2,"acknowledge":true,"reason":"ticket 7"}`, 1, 2)
	expect(`{"limit":5,"acknowledge":true,"reason":" "}`, 3)
	p.do(post, files+"/export/errors", "{}").Want(404, "no unacknowledged errors")
	p.do(post, files+"/export/errors", `{"maxCount":0}`).Want(400, "maxCount")

	second := start(t, unrouted())
	second.load(p.export("{}"))
	reasons := pairs{}
	for _, file := range second.search(`{"acknowledged":true}`) {
		reasons[file.DID] = file.AcknowledgedReason
	}
	if !maps.Equal(reasons, pairs{byDay[1]: "ticket 7", byDay[2]: "ticket 7", byDay[3]: "Acknowledged by an export of errors"}) {
		t.Errorf("the reasons are %v", reasons)
	}
}

func TestAnExportThatFailsAcknowledgesNothing(t *testing.T) {
	p := start(t, unrouted())
	_, first := foreign("a", 1)
	_, second := foreign("a", 2)
	first[1].body = strings.Repeat("x", 300_000)
	p.load(pack(t, slices.Concat(first, second)...))
	p = p.damaged(0)
	p.wantBroken(post, files+"/export/errors", `{"acknowledge":true}`)
	if found := p.search(`{"acknowledged":true}`); len(found) > 0 {
		t.Errorf("acknowledged are %+v", found)
	}
}

func TestAnArchiveOfManyPagesIsWhole(t *testing.T) {
	first, second := start(t, unrouted()), start(t, unrouted())
	dids := strings.Split(first.store(strings.Repeat(flowFile(pairs{"filename": "a"}, "x"), 1234), packaged), ",")
	if got := second.load(first.export(`{"createdAfter":"2020-01-01T00:00:00+01:00"}`)); !slices.Equal(got.ImportedDIDs, dids) {
		t.Errorf("%d of %d files came through", got.Count, len(dids))
	}
}

func TestMarkupInARecordDoesNotOutgrowTheLimitOfAnImport(t *testing.T) {
	first, second := start(t, servertest.Default()), start(t, servertest.Default())
	_, entries := foreign("default", 1)
	entries[0].body = strings.Replace(entries[0].body, "later", strings.Repeat("<>", 1_500_000), 1)
	first.load(pack(t, entries...))
	if got := second.load(first.export("{}")); got.Count != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestASparseEntryIsRefused(t *testing.T) {
	p := start(t, servertest.Default())
	// archive/tar drops these records when it writes, so they go in under another name.
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	must(t, w.WriteHeader(&tar.Header{Name: "disk.img", PAXRecords: pairs{
		"GNU.SPARSE.size": "1000000000", "GNU.SPARSE.numblocks": "1", "GNU.SPARSE.map": "0,0",
	}}))
	must(t, w.Close())
	p.do(post, files+"/import", strings.ReplaceAll(out.String(), "SPARSE", "sparse")).Want(400, "sparse")
}
