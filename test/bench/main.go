// Command bench measures deltagate's speed and memory against their targets.
//
// Most figures are ratios to a baseline on the same machine, by the medians of
// alternating runs. Every run starts its own servers on loopback, with all
// syncs on. The command fails if a run does; a missed target is only reported.
//
// To add a workload, write a measure and list it in workloads.go.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
)

type options struct {
	only         regexp.Regexp
	runs         int
	duration     time.Duration
	soak         time.Duration
	sweep        bool
	chart        string
	binary       string
	skipBaseline bool
	parentDir    string
	largeFile    int64
	records      int
	files        int
}

func main() {
	log.SetFlags(0)
	if err := benchmark(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func parseOptions() (options, error) {
	var o options
	flag.TextVar(&o.only, "only", regexp.MustCompile(""), "run the workloads whose names match this `regexp`")
	flag.IntVar(&o.runs, "runs", 3, "runs of each side of a workload")
	flag.DurationVar(&o.duration, "duration", 3*time.Second, "how long each run sends")
	flag.DurationVar(&o.soak, "soak", 0, "in place of the workloads, keep a mixed load up for this long and look for growth")
	flag.BoolVar(&o.sweep, "sweep", false, "in place of the workloads, try the sizes and concurrencies between them")
	flag.StringVar(&o.chart, "chart", "", "draw the ratios to the baseline into this SVG `file`")
	flag.StringVar(&o.binary, "binary", "", "measure the deltagate at this `path` instead of building one")
	flag.BoolVar(&o.skipBaseline, "skip-baseline", false, "measure deltagate's side only, with no ratios")
	// /tmp is often held in memory, where a sync costs nothing.
	flag.StringVar(&o.parentDir, "dir", "/var/tmp", "a `directory` on the disk to measure")
	flag.IntVar(&o.records, "records", 1_000_000, "records in the filled store")
	flag.IntVar(&o.files, "files", 100_000, "files that the command line sends, exports and imports")
	largeFile := flag.String("large-file", "10GiB", "`size` of the large file; the disk holds it twice")
	flag.Parse()

	size, err := humanize.ParseBytes(*largeFile)
	o.largeFile = int64(size)
	switch {
	case err != nil:
		return o, fmt.Errorf("-large-file: %w", err)
	case flag.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q; choose workloads with -only", flag.Arg(0))
	case o.runs < 1 || o.duration <= 0:
		return o, errors.New("-runs and -duration must be positive")
	case o.files < 4:
		return o, errors.New("-files must be at least 4, since it is compared with a quarter of itself")
	case o.records < fewRecords:
		return o, fmt.Errorf("-records must be at least %d, the store that it is compared with", fewRecords)
	}
	return o, nil
}

func benchmark() (err error) {
	o, err := parseOptions()
	if err != nil {
		return err
	}
	chosen, err := choose(workloads(o), &o.only)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	b, err := newBench(o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.root)) }()

	var results []result
	var failures []error
	for _, w := range chosen {
		res := b.measure(ctx, w)
		if ctx.Err() != nil {
			failures = append(failures, errors.New("interrupted"))
			break
		}
		results = append(results, res)
		if res.err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", w.name, res.err))
		}
	}
	if o.chart != "" {
		failures = append(failures, writeChart(o.chart, results))
	}
	return errors.Join(append(failures, report(os.Stdout, o, results))...)
}

func choose(all []workload, only *regexp.Regexp) ([]workload, error) {
	var chosen []workload
	var names []string
	for _, w := range all {
		names = append(names, w.name)
		if only.MatchString(w.name) {
			chosen = append(chosen, w)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("-only %q matches none of %v", only, names)
	}
	return chosen, nil
}
