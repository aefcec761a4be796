package main

import (
	"time"

	"github.com/deltagate/deltagate/test/services"
)

// ingest measures files accepted. Each gets its row in the outbox, as it gets
// a flow row from the baseline, but none is delivered.
func ingest(t traffic, serveFlags ...string) measure {
	return func(r *run) (float64, error) {
		s, err := r.serve(missingSink, serveFlags...)
		if err != nil {
			return 0, err
		}
		got, err := r.drive(s.address, t, nil)
		return got.rate, err
	}
}

func baselineIngest(t traffic) measure {
	return func(r *run) (float64, error) {
		address, err := r.startBaseline()
		if err != nil {
			return 0, err
		}
		got, err := r.drive(address, t, nil)
		return got.rate, err
	}
}

// deliver measures files that went all the way from the sender to the sink.
func deliver(t traffic, mode sinkMode) measure {
	return func(r *run) (float64, error) {
		s, err := r.serve(mode)
		if err != nil {
			return 0, err
		}
		return r.driveInto(s.deliveryDir, s.address, t, s.delivered)
	}
}

func baselineDeliver(t traffic) measure {
	return func(r *run) (float64, error) {
		sink, err := r.startSink()
		if err != nil {
			return 0, err
		}
		address, err := r.startBaseline("-forward", "http://"+sink.address+"/")
		if err != nil {
			return 0, err
		}
		return r.driveInto(sink.deliveryDir, address, t, r.baselineDelivered(address))
	}
}

func sinkAlone(t traffic) measure {
	return func(r *run) (float64, error) {
		sink, err := r.startSink()
		if err != nil {
			return 0, err
		}
		return r.driveInto(sink.deliveryDir, sink.address, t, nil)
	}
}

func plainSink(t traffic) measure {
	return func(r *run) (float64, error) {
		var address string
		if err := services.FreeAddresses(&address); err != nil {
			return 0, err
		}
		cmd, err := r.command("plainsink", "-listen", address, "-dir", r.dir)
		if err != nil {
			return 0, err
		}
		if _, err := r.start(cmd, r.answers(address, "/probe")); err != nil {
			return 0, err
		}
		return r.driveInto(r.dir, address, t, nil)
	}
}

// driveInto is drive for traffic that must end up in dir.
func (r *run) driveInto(dir, address string, t traffic, delivered counter) (float64, error) {
	got, err := r.drive(address, t, delivered)
	if err != nil {
		return 0, err
	}
	return got.rate, checkDelivered(dir, got.total)
}

// drain measures the delivery of what t queued while the sink was missing.
func drain(t traffic) measure {
	return func(r *run) (float64, error) {
		s, err := r.serve(missingSink)
		if err != nil {
			return 0, err
		}
		backlog, err := r.drive(s.address, t, nil)
		if err != nil {
			return 0, err
		}
		return s.drain(backlog.total)
	}
}

// drainFilled is drain for a backlog of that many records.
func drainFilled(records int) measure {
	return func(r *run) (float64, error) {
		s, err := r.serve(missingSink)
		if err != nil {
			return 0, err
		}
		store, err := s.fill(records)
		if err == nil {
			err = r.stopAll()
		}
		if r.peak = 0; err == nil { // the memory of filling is another row's
			s, err = r.serve(missingSink)
		}
		if err != nil {
			return 0, err
		}
		return s.drain(int64(store.count))
	}
}

func (s *server) drain(files int64) (float64, error) {
	r := s.run
	if err := r.settle(); err != nil {
		return 0, err
	}
	// The wait for the new configuration to be noticed is not timed: the
	// clock starts at the last poll that saw nothing delivered.
	began := time.Now()
	if err := r.configure(innerSink); err != nil {
		return 0, err
	}
	err := r.await(func() (int64, error) {
		asked := time.Now()
		n, err := s.delivered()
		if n == 0 {
			began = asked
		}
		return n, err
	}, files)
	if err != nil {
		return 0, err
	}
	rate := float64(files) / time.Since(began).Seconds()
	return rate, checkDelivered(s.deliveryDir, files)
}
