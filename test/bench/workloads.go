package main

import (
	"runtime"

	"github.com/deltagate/deltagate/api"
)

const (
	kiB = 1 << 10
	miB = 1 << 20

	// memoryLimit holds for every deltagate process in every workload.
	memoryLimit = 256 * miB
	// fewRecords is the size of the store that growth is measured from.
	fewRecords = 100_000
)

// A measure starts the servers that it needs on r and returns one figure.
type measure func(r *run) (float64, error)

// A workload is one row of the report.
type workload struct {
	name, unit string
	deltagate  measure
	// With a baseline, the target is for the ratio of deltagate's figure to
	// the baseline's. Without, it is for the figure itself.
	baseline measure
	target   target
	once     bool // too long to repeat, and steady enough
}

func workloads(o options) []workload {
	small := files(kiB, 64)
	ingestRow := func(name string, ours, theirs traffic, ratio float64) workload {
		return workload{
			name: name, unit: "files/s", target: atLeast(ratio),
			deltagate: ingest(ours), baseline: baselineIngest(theirs),
		}
	}
	sharedRow := func(w workload) workload {
		w.name, w.deltagate = "shared/"+w.name, onShared(w.deltagate)
		return w
	}
	searchRow := func(name string, filter api.Filter) workload {
		return workload{name: name, unit: "ms", target: atMost(1000), deltagate: findSought(o.records, filter)}
	}
	if o.sweep {
		return sweep()
	}
	if o.soak > 0 {
		return []workload{{name: "soak/growth", unit: "times", target: atMost(1.25), deltagate: soak(o.soak), once: true}}
	}
	rows := []workload{
		ingestRow("ingest/1KiB/64-connections", small, small, 15),
		ingestRow("ingest/1KiB/1-connection", files(kiB, 1), files(kiB, 1), 3),
		ingestRow("ingest/64KiB/64-connections", files(64*kiB, 64), files(64*kiB, 64), 7),
		ingestRow("ingest/16MiB/4-connections", files(16*miB, 4), files(16*miB, 4), 2),
		ingestRow("ingest/10000-flowfiles", flowFiles(10_000), small, 50),
		{
			name: "ingest/against-no-credentials", unit: "files/s", target: atLeast(0.95),
			deltagate: ingest(small), baseline: ingest(small, "--auth", "none"),
		},
		{
			name: "send/against-flowfiles", unit: "files/s", target: atLeast(0.5),
			deltagate: sendFiles, baseline: ingest(flowFiles(10_000)),
		},
		{
			name: "pull/against-flowfiles", unit: "files/s", target: atLeast(0.5),
			deltagate: pullDirectory, baseline: ingest(flowFiles(10_000)),
		},
		{
			name: "export/against-a-quarter", unit: "files/s", target: atLeast(0.8),
			deltagate: exportRate(o.files), baseline: exportRate(o.files / 4),
		},
		{
			name: "import/against-a-quarter", unit: "files/s", target: atLeast(0.8),
			deltagate: importRate(o.files), baseline: importRate(o.files / 4),
		},
		{
			name: "deliver/sink-in-process", unit: "files/s", target: atLeast(10),
			deltagate: deliver(small, innerSink), baseline: baselineDeliver(small),
		},
		{
			name: "deliver/separate-sink", unit: "files/s", target: atLeast(10),
			deltagate: deliver(small, separateSink), baseline: baselineDeliver(small),
		},
		{
			name: "sink/against-plain-writes", unit: "files/s", target: atLeast(0.6),
			deltagate: sinkAlone(sinkFiles()), baseline: plainSink(sinkFiles()),
		},
		{
			name: "drain/against-fresh-files", unit: "files/s", target: atLeast(1),
			deltagate: drain(small), baseline: deliver(small, innerSink),
		},
		{
			name: "drain/filled-store", unit: "files/s", target: atLeast(1), once: true,
			deltagate: drainFilled(o.records), baseline: deliver(small, innerSink),
		},
		{name: "retention/store-growth", unit: "times", target: atMost(1.25), deltagate: retentionKeepsUp(small), once: true},
		{name: "actions/longest-ingress", unit: "ms", target: atMost(1000), deltagate: bulkActions(o.records), once: true},
		{name: "memory/idle", unit: "MiB", target: atMost(80), deltagate: peakMemory(idle), once: true},
		{name: "memory/large-file", unit: "MiB", target: atMost(memoryLimit / miB), deltagate: peakMemory(largeFile), once: true},
		{name: "memory/large-archive", unit: "MiB", target: atMost(memoryLimit / miB), deltagate: largeArchive, once: true},
		{name: "memory/1000-slow-senders", unit: "MiB", target: atMost(memoryLimit / miB), deltagate: peakMemory(slowSenders), once: true},
		{name: "start/filled-store", unit: "ms", target: atMost(1000), deltagate: startToReady(o.records)},
		{
			name: "growth/ingest", unit: "files/s", target: atLeast(0.8),
			deltagate: ingestInto(o.records, small), baseline: ingestInto(fewRecords, small),
		},
		{
			name: "growth/get-record", unit: "µs", target: atMost(2),
			deltagate: getRecord(o.records), baseline: getRecord(fewRecords),
		},
		{
			name: "growth/first-page", unit: "µs", target: atMost(2),
			deltagate: firstPage(o.records), baseline: firstPage(fewRecords),
		},
		{
			name: "growth/status", unit: "µs", target: atMost(2),
			deltagate: getStatus(o.records), baseline: getStatus(fewRecords),
		},
		{name: "pages/slowest", unit: "ms", target: atMost(100), deltagate: slowestPage(o.records, everyPage), once: true},
		{name: "pages/slowest-search", unit: "ms", target: atMost(1000), deltagate: slowestPage(o.records, searchPages), once: true},
		searchRow("search/by-name", api.Filter{Name: soughtName}),
		searchRow("search/by-metadata", api.Filter{Metadata: soughtMetadata}),
		searchRow("search/by-annotation", api.Filter{Annotations: soughtAnnotations}),

		sharedRow(ingestRow("ingest/1KiB/64-connections", small, small, 8)),
		sharedRow(ingestRow("ingest/1KiB/1-connection", files(kiB, 1), files(kiB, 1), 0.9)),
		sharedRow(ingestRow("ingest/64KiB/64-connections", files(64*kiB, 64), files(64*kiB, 64), 3)),
		sharedRow(ingestRow("ingest/16MiB/4-connections", files(16*miB, 4), files(16*miB, 4), 0.95)),
		sharedRow(ingestRow("ingest/10000-flowfiles", flowFiles(10_000), small, 50)),
		sharedRow(workload{
			name: "deliver/separate-sink", unit: "files/s", target: atLeast(7),
			deltagate: deliver(small, separateSink), baseline: baselineDeliver(small),
		}),
		sharedRow(workload{name: "actions/longest-ingress", unit: "ms", target: atMost(1000), deltagate: bulkActions(o.records), once: true}),
		sharedRow(workload{name: "memory/large-file", unit: "MiB", target: atMost(memoryLimit / miB), deltagate: peakMemory(largeFile), once: true}),
		sharedRow(workload{name: "memory/1000-slow-senders", unit: "MiB", target: atMost(memoryLimit / miB), deltagate: peakMemory(slowSenders), once: true}),
	}
	if runtime.GOOS == "linux" {
		limits := workload{name: "memory/at-the-limits", unit: "MiB", target: atMost(memoryLimit / miB), deltagate: atTheLimits, once: true}
		rows = append(rows, limits, sharedRow(limits))
	}
	return rows
}
