package main

import (
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
)

type target struct {
	bound float64
	upper bool
}

func atLeast(bound float64) target { return target{bound: bound} }
func atMost(bound float64) target  { return target{bound: bound, upper: true} }

func (t target) met(figure float64) bool {
	if t.upper {
		return figure <= t.bound
	}
	return figure >= t.bound
}

func (t target) String() string {
	if t.upper {
		return fmt.Sprint("≤ ", t.bound)
	}
	return fmt.Sprint("≥ ", t.bound)
}

// result holds the figures of a workload's runs.
type result struct {
	workload
	ours, theirs []float64
	peak         int64
	note         string
	err          error
}

func report(out io.Writer, o options, results []result) error {
	fmt.Fprintf(out, "\nMedians of %d runs of %s; %s/%s, %d cores; large file %s, filled store %s records\n\n",
		o.runs, o.duration, runtime.GOOS, runtime.GOARCH, runtime.NumCPU(),
		humanize.IBytes(uint64(o.largeFile)), humanize.Comma(int64(o.records)))
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "WORKLOAD\tUNIT\tDELTAGATE\tBASELINE\tRATIO\tTARGET\tPEAK MiB\tRESULT")
	for _, res := range results {
		fmt.Fprintln(table, strings.Join(res.row(), "\t"))
	}
	return table.Flush()
}

func (res result) row() []string {
	const none = "-"
	if res.err != nil {
		return []string{res.name, res.unit, none, none, none, res.target.String(), none, "FAILED"}
	}
	ours := median(res.ours)
	theirs, ratio, judged := none, none, ours
	if len(res.theirs) > 0 {
		judged = ours / median(res.theirs)
		theirs, ratio = number(median(res.theirs)), number(judged)
	}
	verdict := "met"
	switch {
	case res.baseline != nil && len(res.theirs) == 0:
		verdict = "not compared"
	case !res.target.met(judged):
		verdict = "MISSED"
	}
	if res.peak > memoryLimit {
		verdict += fmt.Sprintf("; memory MISSED, over %d MiB", memoryLimit/miB)
	}
	if res.note != "" {
		verdict += "; " + res.note
	}
	return []string{res.name, res.unit, number(ours), theirs, ratio, res.target.String(), number(float64(res.peak) / miB), verdict}
}

func median(figures []float64) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func number(x float64) string {
	if x >= 100 {
		return humanize.Comma(int64(math.Round(x)))
	}
	return fmt.Sprintf("%.3g", x)
}
