package record

import (
	"slices"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

const complete = string(deltafile.Complete)

func (r *Record) flow(number int) *Flow {
	i := slices.IndexFunc(r.Flows, func(flow Flow) bool { return flow.Number == number })
	if i < 0 {
		return nil
	}
	return &r.Flows[i]
}

// ingress returns the action that took the file in, which may be empty.
func (r *Record) ingress() Action {
	if first := r.flow(0); first != nil && len(first.Actions) > 0 {
		return first.Actions[0]
	}
	return Action{}
}

// Ingested returns the content with which the file came in.
func (r *Record) Ingested() []Content { return r.ingress().Content }

// ContentAt returns one content of an action, or of the flow's input if
// actionIndex is nil. An action that is not complete has no content of its own.
func (r *Record) ContentAt(flowNumber int, actionIndex *int, contentIndex int) (*Content, error) {
	flow := r.flow(flowNumber)
	var contents []Content
	switch {
	case flow == nil:
		return nil, deltafile.NotFound.Errorf("DeltaFile %s has no flow %d", r.DID, flowNumber)
	case actionIndex == nil:
		contents = r.input(flow)
	case *actionIndex < 0 || *actionIndex >= len(flow.Actions):
		return nil, deltafile.NotFound.Errorf("flow %d of DeltaFile %s has no action %d", flowNumber, r.DID, *actionIndex)
	case flow.Actions[*actionIndex].State == complete:
		contents = flow.Actions[*actionIndex].Content
	case flow.lastComplete() != nil:
		contents = flow.lastComplete().Content
	default:
		contents = r.input(flow)
	}
	if contentIndex < 0 || contentIndex >= len(contents) {
		return nil, deltafile.NotFound.Errorf("DeltaFile %s has no content %d there, but %d in all", r.DID, contentIndex, len(contents))
	}
	return &contents[contentIndex], nil
}

func (f *Flow) lastComplete() *Action {
	for i := range slices.Backward(f.Actions) {
		if f.Actions[i].State == complete {
			return &f.Actions[i]
		}
	}
	return nil
}

// input climbs to the nearest ancestor that has completed an action.
func (r *Record) input(flow *Flow) []Content {
	// The map makes the climb linear, and deleting from it ends a cycle.
	unvisited := make(map[int]*Flow, len(r.Flows))
	for i := range r.Flows {
		unvisited[r.Flows[i].Number] = &r.Flows[i]
	}
	for flow.Number != 0 {
		delete(unvisited, flow.Number)
		if len(flow.Input.Ancestors) == 0 {
			return nil
		}
		if flow = unvisited[flow.Input.Ancestors[0]]; flow == nil {
			return nil
		}
		if action := flow.lastComplete(); action != nil {
			return action.Content
		}
	}
	return r.Ingested()
}
