package s3

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync/atomic"

	"github.com/minio/minio-go/v7"

	"github.com/deltagate/deltagate/api/pemfile"
	"github.com/deltagate/deltagate/dataplane/budget"
)

// writeBuffer holds a small request whole.
const writeBuffer = 32 << 10

// transport counts requests, since users pay for them.
type transport struct {
	*http.Transport
	requests atomic.Int64
	buffers  budget.Pool[page]
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	t.requests.Add(1)
	// net/http sends the headers in a packet of their own, unless it knows the body to be in memory.
	if r.ContentLength > 0 && r.ContentLength < writeBuffer {
		body := make([]byte, r.ContentLength)
		_, err := io.ReadFull(r.Body, body)
		if err = errors.Join(err, r.Body.Close()); err != nil {
			return nil, err
		}
		r = new(*r)
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	return t.Transport.RoundTrip(r)
}

func newTransport() (*transport, error) {
	base, err := minio.DefaultTransport(true)
	if err != nil {
		return nil, err
	}
	base.MaxIdleConnsPerHost, base.WriteBufferSize = 64, writeBuffer
	if bundle := os.Getenv("AWS_CA_BUNDLE"); bundle != "" {
		pem, err := pemfile.Read(bundle)
		if err != nil {
			return nil, fmt.Errorf("AWS_CA_BUNDLE: %w", err)
		}
		// The system's CAs stay, for a public STS beside a private store.
		roots, err := x509.SystemCertPool()
		if err != nil || !roots.AppendCertsFromPEM(pem) {
			return nil, errors.Join(fmt.Errorf("AWS_CA_BUNDLE: %s gives no PEM certificate", bundle), err)
		}
		base.TLSClientConfig.RootCAs = roots
	}
	t, dial := &transport{Transport: base}, base.DialContext
	base.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return wideConn{conn, &t.buffers}, nil
	}
	return t, nil
}

// maxWideWrites is how many bodies at a time are sent a page at once.
const maxWideWrites = 16

// wideConn sends a body in fewer system calls than net/http would, at 32 KiB each.
type wideConn struct {
	net.Conn
	buffers *budget.Pool[page]
}

func (c wideConn) ReadFrom(body io.Reader) (int64, error) {
	buffer := c.buffers.Get(maxWideWrites)
	if buffer == nil {
		return io.Copy(c.Conn, body)
	}
	defer c.buffers.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{c.Conn}, body, buffer[:])
}
