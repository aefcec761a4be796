package main

import (
	"bytes"
	"fmt"
	"log"
	"slices"
	"time"
)

// A page is an address of the web UI, and text that shows that it worked.
type page struct{ path, shows string }

// everyPage lists the pages for a filled store.
func everyPage(store *filledStore) []page {
	did := store.dids[len(store.dids)/2]
	return []page{
		{"/", "files are waiting"},
		{"/?period=24h", "files are waiting"},
		{"/files", "50 files on this page"},
		{"/files?dataSources=" + dataSource + "&stage=IN_FLIGHT", "50 files on this page"},
		{"/files/" + did, "Waiting for"},
		{"/files/confirm?action=delete&dids=" + did, "Delete 1 file?"},
		{"/errors", "No errors"},
		{"/upload", "<option selected>" + dataSource},
		{"/sinks", "Egress sinks"},
	}
}

// searchPages lists searches that have to look at every record.
func searchPages(*filledStore) []page {
	return []page{
		{"/files?name=" + soughtName, ">" + soughtName + "<"},
		{"/files?name=*ought*", ">" + soughtName + "<"},
		{"/files?metadata=team%3Dsought", ">" + soughtName + "<"},
		{"/files?annotations=case%3Dsought", ">" + soughtName + "<"},
	}
}

// slowestPage measures, in milliseconds, the median of five loads of the slowest of the pages. It logs them all.
func slowestPage(records int, pages func(*filledStore) []page) measure {
	return func(r *run) (slowest float64, err error) {
		s, store, err := r.serveFilled(records)
		if err != nil {
			return 0, err
		}
		longest := 0.0
		for _, p := range pages(store) {
			var times [5]float64
			for i := range times {
				var body bytes.Buffer
				began := time.Now()
				if err := get(r.ctx, s.address, p.path, &body); err != nil {
					return 0, err
				}
				times[i] = time.Since(began).Seconds() * 1e3
				if !bytes.Contains(body.Bytes(), []byte(p.shows)) {
					return 0, fmt.Errorf("%s does not show %q", p.path, p.shows)
				}
			}
			first := times[0]
			if first > longest {
				longest, r.note = first, fmt.Sprintf("the first load of %s took %s ms", p.path, number(first))
			}
			slices.Sort(times[:])
			log.Printf("%s: %.1f ms, and %.1f ms the first time", p.path, times[len(times)/2], first)
			slowest = max(slowest, times[len(times)/2])
		}
		return slowest, nil
	}
}
