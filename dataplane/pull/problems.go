package pull

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// problemsShown is how many originals an error names.
const problemsShown = 5

// problems gathers the originals that failed while others went on. It is safe for concurrent use.
type problems struct {
	mu    sync.Mutex
	count int
	lines []string
}

func (p *problems) add(path string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.count++; p.count <= problemsShown {
		p.lines = append(p.lines, fmt.Sprintf("%.200q: %.300s", pathText(path), strings.ReplaceAll(deltafile.Public(err), "\n", ": ")))
	}
}

func (p *problems) err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch p.count {
	case 0:
		return nil
	case 1:
		return errors.New(p.lines[0])
	}
	return fmt.Errorf("%d files failed, among them %s", p.count, strings.Join(p.lines, "\n"))
}
