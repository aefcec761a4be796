package main

import "fmt"

// sweep lists the loads between those of the targets. They have none of their
// own, but a cliff would show as a ratio below its neighbours'.
func sweep() (rows []workload) {
	for _, load := range [][2]int{
		{0, 64}, {kiB, 4}, {kiB, 16}, {kiB, 256}, {kiB, 1000}, {8 * kiB, 64}, {64 * kiB, 1},
		{256 * kiB, 64}, {500 * kiB, 16}, {600 * kiB, 16}, {600 * kiB, 256}, {4 * miB, 1}, {4 * miB, 64},
	} {
		t := files(load[0], load[1])
		name := fmt.Sprintf("%dKiB/%d-connections", load[0]/kiB, load[1])
		rows = append(rows,
			workload{name: "ingest/" + name, unit: "files/s", target: atLeast(2), deltagate: ingest(t), baseline: baselineIngest(t)},
			workload{name: "shared/ingest/" + name, unit: "files/s", target: atLeast(0.9), deltagate: onShared(ingest(t)), baseline: baselineIngest(t)})
	}
	for _, size := range []int{8 * kiB, 64 * kiB, 600 * kiB, 4 * miB} {
		t := files(size, 16)
		rows = append(rows, workload{
			name: fmt.Sprintf("deliver/%dKiB", size/kiB), unit: "files/s", target: atLeast(1),
			deltagate: deliver(t, separateSink), baseline: baselineDeliver(t),
		})
	}
	return append(rows, workload{
		name: "sink/overwrites-against-new-names", unit: "files/s", target: atLeast(0.5),
		deltagate: overwrites, baseline: sinkAlone(sinkFiles()),
	})
}

// overwrites measures the sink alone while a thousand names are written again and again.
func overwrites(r *run) (float64, error) {
	const names = 1000
	sink, err := r.startSink()
	if err != nil {
		return 0, err
	}
	t := sinkFiles()
	t.names = names
	got, err := r.drive(sink.address, t, nil)
	if err != nil {
		return 0, err
	}
	return got.rate, checkDelivered(sink.deliveryDir, min(names, got.total))
}
