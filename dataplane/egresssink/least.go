package egresssink

import "slices"

// least keeps the smallest of any number of items, in bounded memory.
type least[T any] struct {
	compare func(a, b T) int
	weigh   func(T) int
	limit   int

	items  []T
	weight int
	// dropped is the smallest item that was not kept, if there is one.
	dropped *T
}

func (l *least[T]) add(item T) {
	if l.dropped != nil && l.compare(item, *l.dropped) >= 0 {
		return
	}
	if len(l.items) == cap(l.items) {
		l.items = slices.Grow(l.items, len(l.items)) // append would grow a long slice by only a quarter
	}
	l.items = append(l.items, item)
	if l.weight += l.weigh(item); l.weight <= l.limit {
		return
	}
	half := len(l.sorted()) / 2
	l.dropped = new(l.items[half])
	for _, item := range l.items[half:] {
		l.weight -= l.weigh(item)
	}
	l.items = slices.Delete(l.items, half, len(l.items))
}

func (l *least[T]) sorted() []T {
	slices.SortFunc(l.items, l.compare)
	return l.items
}
