package delivery

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/store"
)

// About what a call takes in buffers and stacks: its connection, and reading from the store.
const connectionWeight, streamWeight = 64 << 10, 160 << 10

// parcel is the tasks of one call, and how that went.
type parcel struct {
	items []*item
	link  *link

	results []error
	err     error
	// unread is the item whose content failed with err, if one did.
	unread *item
}

func (p *parcel) callWeight() int64 {
	if p.items[0].data != nil {
		return connectionWeight
	}
	return connectionWeight + streamWeight
}

// errorForAll is what each file's record may say of a failed call. The details
// can quote any of the files, and an account may be limited to one's source.
func (p *parcel) errorForAll() error {
	if !slices.ContainsFunc(p.items, func(it *item) bool { return it.File.DataSource != p.items[0].File.DataSource }) {
		return p.err
	}
	cause, _, _ := strings.Cut(describe(p.err), "\n")
	return errors.New(cause)
}

// send takes fresh files from the page cache and a backlog from disk, both with one read per pack.
func (p *parcel) send(from *store.Store) {
	reader := from.NewReader(p.link.ctx)
	defer reader.Close()
	files, sources := make([]File, len(p.items)), make([]content.Watched, len(p.items))
	for i, it := range p.items {
		if it.data != nil {
			sources[i].SectionReader = io.NewSectionReader(bytes.NewReader(it.data), 0, int64(len(it.data)))
		} else {
			sources[i].SectionReader = reader.Section(it.File.Content)
		}
		files[i] = File{Task: it.Task, Content: &sources[i], Data: it.data}
	}
	p.results, p.err = p.link.Send(p.link.ctx, files)
	if i := slices.IndexFunc(sources, func(s content.Watched) bool { return s.Err != nil }); i >= 0 && p.err != nil {
		p.unread, p.err = p.items[i], sources[i].Err
	}
}
