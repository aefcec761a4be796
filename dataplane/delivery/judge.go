package delivery

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/outbound"
)

// judge decides what the outcome of a call means for its files and for the sink.
func (c *Courier) judge(p *parcel) {
	p.link.calls--
	c.hold(-p.callWeight())
	probe, current := c.probe == p, p.link == c.link()
	if probe {
		c.probe = nil
	}
	switch {
	case p.err == nil:
		if current {
			c.worked(probe)
		}
		for i, it := range p.items {
			var result error
			if p.results != nil {
				result = p.results[i]
			}
			c.conclude(it, result)
		}
	case !current || p.link.ctx.Err() != nil:
		c.release(p.items) // it says nothing of the destination that is now configured
	case p.unread != nil:
		c.judgeUnread(p)
	case faultOf(p.err) != "":
		c.judgeFault(p, probe)
	default:
		c.judgeTrouble(p, probe)
	}
	if !current {
		c.closeOldLinks()
	}
}

func (c *Courier) judgeUnread(p *parcel) {
	others := slices.DeleteFunc(slices.Clone(p.items), func(it *item) bool { return it == p.unread })
	c.release(others)
	switch {
	case errors.Is(p.err, deltafile.NotFound):
		// It was deleted. Should its delivery still be there, the delay keeps it from spinning.
		p.unread.Delivery.Due = deltafile.SeqAt(c.service.now().Add(fileBackoff.limit))
		c.outcomes = append(c.outcomes, p.unread)
	case errors.Is(p.err, deltafile.Unavailable):
		c.release([]*item{p.unread})
		c.setBack(p.err, true)
	case errors.Is(p.err, content.ErrDamaged):
		c.conclude(p.unread, Unsendable.Mark(fmt.Errorf("%w: it is missing or fails its checksum\n%w", content.ErrDamaged, p.err)))
	default:
		c.conclude(p.unread, fmt.Errorf("stored content could not be read\n%w", p.err))
	}
}

func (c *Courier) judgeFault(p *parcel, probe bool) {
	if len(p.items) > 1 {
		c.split(p)
	} else {
		c.conclude(p.items[0], p.err)
	}
	switch faultOf(p.err) {
	case Rejected:
		c.worked(probe)
	case Failed:
		if c.failedAgain() && c.setbacks == 0 || probe {
			c.setBack(p.err, false)
		}
	}
}

// judgeTrouble handles what is the destination's by the look of it. One file may
// draw it all the same, so a file that fails again at a sink which has worked
// meanwhile backs off by itself, and a probe that fails makes way for another.
func (c *Courier) judgeTrouble(p *parcel, probe bool) {
	now := c.service.now()
	reply, answered := errors.AsType[*outbound.ReplyError](p.err)
	dial, _ := errors.AsType[*net.OpError](p.err)
	c.unreachable = dial != nil && dial.Op == "dial"
	busy := answered && (reply.RetryAfter > 0 || reply.Status == http.StatusTooManyRequests || reply.Status == http.StatusServiceUnavailable)
	suspect := c.setbacks == 0 && !c.unreachable && slices.ContainsFunc(p.items, func(it *item) bool {
		return it.Delivery.LastError != "" && !c.lastWorked.IsZero()
	})

	switch first := p.items[0]; {
	case suspect && len(p.items) > 1 && !busy:
		c.split(p)
	case suspect && len(p.items) == 1 && !answered && c.lastWorked.After(first.Delivery.Modified):
		c.conclude(first, p.err) // the connection breaks for this file alone
	default:
		shared := p.errorForAll()
		for _, it := range p.items {
			c.note(it, shared)
			if suspect && len(p.items) == 1 {
				it.Delivery.Due = deltafile.SeqAt(now.Add(fileBackoff.delay(it.Delivery.Attempts)))
			} else if probe && !c.unreachable {
				it.Delivery.Due = deltafile.SeqAt(now)
			}
		}
	}

	if busy {
		// Calls that were in flight already do not end this rest by their success.
		c.heldUntil = later(c.heldUntil, now.Add(max(reply.RetryAfter, sinkBackoff.first)))
	}
	if streak := c.failedAgain(); probe || c.setbacks == 0 && (streak || busy || !suspect) {
		c.setBack(p.err, true)
	} else if busy {
		c.rest(p.err, c.restUntil)
	}
}

// split tries the halves of a parcel next, to find the file that spoils it.
func (c *Courier) split(p *parcel) {
	if c.setbacks > 0 {
		c.release(p.items)
		return
	}
	half := len(p.items) / 2
	c.ready = slices.Insert(c.ready, 0, &parcel{items: p.items[:half]}, &parcel{items: p.items[half:]})
	// However slow the destination, or the search would start over for ever.
	c.filled = c.service.now().Add(time.Hour)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
