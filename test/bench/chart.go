package main

import (
	"fmt"
	"html"
	"math"
	"os"
	"slices"
	"strings"
)

// charted matches the rows whose baseline is the model of DeltaFi's storage design.
func charted(res result) bool {
	name := strings.TrimPrefix(res.name, "shared/")
	return len(res.theirs) > 0 && res.err == nil && !strings.Contains(name, "against") &&
		(strings.HasPrefix(name, "ingest/") || strings.HasPrefix(name, "deliver/"))
}

// writeChart draws each ratio as a bar on a logarithmic scale, and its target as a tick.
func writeChart(path string, results []result) error {
	const left, top, row, width = 290, 44, 24, 760
	x := func(ratio float64) float64 { return left + 55*math.Log2(max(ratio, 0.5)/0.5) }
	results = slices.DeleteFunc(slices.Clone(results), func(res result) bool { return !charted(res) })
	bottom := top + row*len(results)
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%[1]d" font-family="sans-serif" font-size="13">
<rect width="100%%" height="100%%" fill="white"/>
<text x="12" y="24" font-weight="bold">Files per second, as a multiple of the baseline's. The tick is the target.</text>
`, width+40, bottom+28)
	for _, ratio := range []float64{1, 3, 10, 30, 100} {
		fmt.Fprintf(&svg, `<path d="M%.0f %dV%d" stroke="#ddd"/><text x="%.0[1]f" y="%[4]d" text-anchor="middle" fill="#666">%[5]g×</text>`+"\n",
			x(ratio), top, bottom, bottom+16, ratio)
	}
	for i, res := range results {
		y, ratio, colour := top+row*i, median(res.ours)/median(res.theirs), "#2158d0"
		if strings.HasPrefix(res.name, "shared/") {
			colour = "#14968b"
		}
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`, left-8, y+16, html.EscapeString(res.name))
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.0f" height="14" fill="%s"/>`, left, y+5, x(ratio)-left, colour)
		fmt.Fprintf(&svg, `<path d="M%.0f %dv20" stroke="black" stroke-width="2"/>`, x(res.target.bound), y+2)
		fmt.Fprintf(&svg, `<text x="%.0f" y="%d">%s×</text>`+"\n", x(max(ratio, res.target.bound))+6, y+16, number(ratio))
	}
	return os.WriteFile(path, []byte(svg.String()+"</svg>\n"), 0o644)
}
