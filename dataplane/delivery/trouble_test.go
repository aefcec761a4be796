package delivery_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

const raw = bundle.FormatRaw

func TestFilesOutwaitTwoDaysOfTroubleAndThenDrainUnaided(t *testing.T) {
	t.Parallel()
	for cause, instead := range map[string]answer{
		"timed out": hang, "307": status(307, ""), "401": status(401, ""), "507": status(507, ""), "refused": nil,
	} {
		t.Run(cause, func(t *testing.T) {
			r := newRig(t)
			troubled, healthy := newReceiver(t, instead), newReceiver(t, nil)
			if instead == nil {
				troubled.Close()
			}
			r.start("troubled", troubled.sink(raw, func(spec *bundle.DataSink) {
				if cause == "timed out" {
					spec.HTTP.Timeout = 200 * time.Millisecond
				}
			}))
			r.start("healthy", healthy.sink(raw))
			waiting := r.add("troubled", numbered("f", 30)...)
			for end := r.skip(0).Add(48 * time.Hour); r.skip(0).Before(end); {
				now := r.skip(12 * time.Hour)
				r.until("it has been probed again", time.Second, func() bool {
					trouble := r.Trouble("troubled")
					return trouble != nil && trouble.NextAttempt.After(now) && strings.Contains(trouble.Cause, cause)
				})
				r.await(deltafile.Complete, 0, r.add("healthy", "other")...)
			}
			r.await(deltafile.InFlight, 0, waiting...)

			if troubled.set(nil); instead == nil {
				listener, err := net.Listen("tcp", troubled.Listener.Addr().String())
				must(t, err)
				troubled.Server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: troubled}}
				troubled.Start()
			}
			r.until("a probe succeeds", time.Second, func() bool { return r.Trouble("troubled") == nil })
			r.await(deltafile.Complete, 0, waiting...)
			if cause != "timed out" { // a busy machine may time out a request that arrives
				troubled.wantOnce(t, waiting...)
			}
		})
	}
}

func TestFailuresMakeAnErrorAfterGiveUpAfterNotCountingAnOutage(t *testing.T) {
	r := newRig(t)
	v := newReceiver(t, status(500, ""))
	r.start("s", v.sink(raw))
	file, start := r.add("s", "f")[0], r.skip(0)
	attempted := func(cause string) {
		before := r.deliveryOf(file).Attempts
		r.until("an attempt draws "+cause, time.Second, func() bool {
			d := r.deliveryOf(file)
			return d.Attempts > before && strings.Contains(d.LastError, cause)
		})
	}
	attempted("500")
	v.set(status(503, ""))
	attempted("503")
	r.skip(48 * time.Hour)
	v.set(status(500, ""))
	attempted("500")
	r.await(deltafile.InFlight, 0, file)

	r.await(deltafile.Error, time.Minute, file)
	if d := r.deliveryOf(file); d.Modified.Sub(start) < 49*time.Hour || d.LastError != "the server answered 500 Internal Server Error\nno to f" {
		t.Errorf("after %v it is %+v", d.Modified.Sub(start), d)
	}
}

func TestASinkThatFailsEveryFileIsBackedOffAsAWhole(t *testing.T) {
	eachFormat(t, func(t *testing.T, r *rig, format bundle.Format) {
		v := newReceiver(t, status(500, ""))
		files := r.add("s", numbered("f", 500)...)
		start := r.skip(0)
		r.start("s", v.sink(format))
		r.until("the sink is in trouble", 0, func() bool { return r.Trouble("s") != nil })
		r.until("it has had ten minutes", 5*time.Second, func() bool { return r.skip(0).Sub(start) > 10*time.Minute && v.requests.Load() > 20 })
		if allowed := 25 + int64(r.skip(0).Sub(start)/(7*time.Second)); v.requests.Load() > allowed || r.Trouble("s") == nil {
			t.Errorf("it got %d requests, and its trouble is %v", v.requests.Load(), r.Trouble("s"))
		}
		v.set(nil)
		r.await(deltafile.Complete, 5*time.Second, files...)
		v.wantOnce(t, files...)
	})
}

func TestPoisonFilesBlockNoOthers(t *testing.T) {
	t.Parallel()
	reset := func(_ http.ResponseWriter, _ *http.Request, name string) bool {
		if strings.HasPrefix(name, "bad") {
			panic(http.ErrAbortHandler)
		}
		return false
	}
	for name, instead := range map[string]answer{"404": status(404, "bad"), "500": status(500, "bad"), "reset": reset} {
		t.Run(name, func(t *testing.T) {
			eachFormat(t, func(t *testing.T, r *rig, format bundle.Format) {
				v := newReceiver(t, instead)
				bad := r.add("s", "bad")[0]
				good := r.add("s", numbered("f", 40)...)
				r.start("s", v.sink(format))
				r.await(deltafile.Complete, 100*time.Millisecond, good...)
				v.wantOnce(t, good...)

				// While the sink takes other files, only a 404 is waited out for good.
				end := r.skip(0).Add(4 * time.Hour)
				r.until("it is given up", 20*time.Minute, func() bool {
					r.await(deltafile.Complete, time.Second, r.add("s", "more")...)
					return r.deliveryOf(bad).State == deltafile.Error || name == "404" && r.skip(0).After(end)
				})
				if d := r.deliveryOf(bad); (d.State == deltafile.InFlight) != (name == "404") {
					t.Errorf("it is %+v", d)
				}
			})
		})
	}
}

func TestALongRunOfPoisonFilesIsNotProbedOneByOne(t *testing.T) {
	r := newRig(t)
	v := newReceiver(t, status(404, "bad"))
	r.add("s", numbered("bad", 500)...)
	good := r.add("s", "good")
	r.start("s", v.sink(raw))
	r.until("the good file arrives", 100*time.Millisecond, func() bool { return r.deliveryOf(good[0]).State == deltafile.Complete })
	if v.requests.Load() > 100 {
		t.Errorf("that took %d requests", v.requests.Load())
	}
}

func TestARejectedFileIsAnErrorAlone(t *testing.T) {
	eachFormat(t, func(t *testing.T, r *rig, format bundle.Format) {
		v := newReceiver(t, status(422, "bad"))
		good := r.add("s", numbered("a", 100)...)
		bad := r.add("s", "bad")[0]
		good = append(good, r.add("s", numbered("b", 100)...)...)
		r.start("s", v.sink(format))
		r.await(deltafile.Complete, 0, good...)
		r.await(deltafile.Error, 0, bad)
		v.wantOnce(t, good...)
		if d := r.deliveryOf(bad); d.Attempts != 1 || r.Trouble("s") != nil || format == bundle.FormatFlowFile && v.requests.Load() > 30 {
			t.Errorf("after %d requests it is %+v", v.requests.Load(), d)
		}
	})
}

func TestRetryAfterIsHonouredUntilSomeoneHurries(t *testing.T) {
	r := newRig(t)
	v := newReceiver(t, func(w http.ResponseWriter, _ *http.Request, _ string) bool {
		w.Header().Set("Retry-After", "36000")
		w.WriteHeader(http.StatusRequestEntityTooLarge)
		return true
	})
	r.start("s", v.sink(raw))
	file, start := r.add("s", "f")[0], r.skip(0)
	r.until("the long wait is logged", 0, func() bool { return strings.Contains(r.log.String(), "cannot deliver") })
	r.until("it is tried again", 10*time.Minute, func() bool { return r.deliveryOf(file).Attempts == 2 })
	if d := r.deliveryOf(file); d.Modified.Sub(start) < 10*time.Hour || d.State != deltafile.InFlight || r.Trouble("s").NextAttempt.Sub(start) < 20*time.Hour {
		t.Errorf("after %v it is %+v", d.Modified.Sub(start), d)
	}
	v.set(nil)
	r.Hurry()
	r.await(deltafile.Complete, 0, file)
}

func TestARecordQuotesNoReplyAboutAnotherSourcesFile(t *testing.T) {
	r := newRig(t)
	ours := r.add("sink", "ours")[0]
	r.source = "other"
	r.add("sink", "theirs")
	receiver := newReceiver(t, func(w http.ResponseWriter, request *http.Request, name string) bool {
		if name == "theirs" {
			w.Header().Set("Retry-After", "3600")
			return status(http.StatusServiceUnavailable, "")(w, request, name)
		}
		return false
	})
	r.start("sink", receiver.sink(bundle.FormatFlowFile))
	r.until("the attempt is recorded", 0, func() bool { return r.deliveryOf(ours).Attempts > 0 })
	if got := r.deliveryOf(ours).LastError; !strings.Contains(got, "503") || strings.Contains(got, "theirs") {
		t.Errorf("the record says %q", got)
	}
	if got := r.Trouble("sink").Cause; !strings.Contains(got, "no to theirs") {
		t.Errorf("the sink's trouble has lost the reply: %q", got)
	}
}
