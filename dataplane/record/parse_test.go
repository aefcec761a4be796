package record_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/record"
)

// circular has two flows that are each other's parent.
const circular = `{"did":"0195a000-0000-7000-8000-000000000001","dataSource":"a","stage":"ERROR","created":"2025-03-01T09:00:00+01:00","flows":[
	{"number":0,"actions":[{"n":"In","s":"COMPLETE","ct":[{"name":"a","segments":[{"size":1}]}]}]},
	{"number":1,"state":"ERROR","input":{"a":[2]}},{"number":2,"input":{"ancestorIds":[1]}}]}`

func TestAPointerIntoACircleEnds(t *testing.T) {
	r, err := record.Parse([]byte(circular))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := r.ContentAt(1, nil, 0); !errors.Is(err, deltafile.NotFound) {
		t.Errorf("got %v", err)
	}
}

// FuzzParse requires that whatever is imported can be pointed into, exported and imported again.
func FuzzParse(f *testing.F) {
	f.Add([]byte(circular), 1, 0)
	f.Fuzz(func(t *testing.T, data []byte, flow, action int) {
		r, err := record.Parse(data)
		if err != nil {
			return
		}
		_, _ = r.Summary()
		if _, err := r.ContentAt(flow, &action, 0); err != nil && !errors.Is(err, deltafile.NotFound) {
			t.Fatal(err)
		}
		exported, err := json.Marshal(r)
		if err == nil {
			_, err = record.Parse(exported)
		}
		if err != nil {
			t.Fatalf("%s: %v", exported, err)
		}
	})
}
