// Command hook is a source for a DataSource with pull.hook. It hands out the
// lines of a log that only grows, one file for each.
//
//	go run ./examples/hook 127.0.0.1:9000 events.log
package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"os"
	"strconv"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: hook ADDRESS FILE")
	}
	events, err := os.Open(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(http.ListenAndServe(os.Args[1], nextLine(events)))
}

// nextLine keeps no state: the cursor is the offset of the next line.
func nextLine(events io.ReaderAt) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		offset, err := strconv.ParseInt(cmp.Or(r.Header.Get("Deltagate-Cursor"), "0"), 10, 64)
		if err != nil {
			http.Error(w, "the cursor is not an offset", http.StatusBadRequest)
			return
		}
		line, err := bufio.NewReader(io.NewSectionReader(events, offset, math.MaxInt64)).ReadString('\n')
		switch {
		case err == io.EOF: // no line is complete yet
			w.WriteHeader(http.StatusNoContent)
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		default:
			w.Header().Set("Filename", fmt.Sprintf("event-%d.txt", offset))
			w.Header().Set("Deltagate-Cursor", fmt.Sprint(offset+int64(len(line))))
			w.Header().Set("Deltagate-More", "true")
			fmt.Fprint(w, line)
		}
	}
}
