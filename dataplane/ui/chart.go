package ui

import (
	"fmt"
	"slices"
)

// A plot is drawn in a box of this size, which the style sheet stretches.
const plotWidth, plotHeight = 1000, 100

// plot is one series as SVG paths.
type plot struct {
	Line, Area string
	Peak       float64
}

func peak(samples []float64) float64 {
	if len(samples) == 0 {
		return 0
	}
	return slices.Max(samples)
}

// newPlot draws samples so that top reaches the top of the box.
func newPlot(samples []float64, top float64) plot {
	if top == 0 || len(samples) < 2 {
		return plot{Line: fmt.Sprintf("M0 %dH%d", plotHeight, plotWidth)}
	}
	line := []byte{'M'}
	for i, sample := range samples {
		line = fmt.Appendf(line, "%d %d ", i*plotWidth/(len(samples)-1), plotHeight-int(sample/top*plotHeight+0.5))
	}
	return plot{Line: string(line), Area: fmt.Sprintf("%sV%dH0Z", line, plotHeight), Peak: peak(samples)}
}

// addSamples adds one history to a total.
func addSamples(total, samples []float64) []float64 {
	total = append(total, make([]float64, max(0, len(samples)-len(total)))...)
	for i, sample := range samples {
		total[i] += sample
	}
	return total
}
