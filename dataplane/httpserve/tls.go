package httpserve

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/deltagate/deltagate/api/pemfile"
)

// reloadEvery is how often a handshake looks for changed files.
const reloadEvery = time.Second

// TLSFiles names PEM files. ClientCA is optional.
type TLSFiles struct {
	Cert, Key, ClientCA string
}

// Config returns a server configuration that follows changes to the files. While
// they are unusable, as between the writes of a certificate and its key, the
// last good ones serve on.
func (f TLSFiles) Config(log *slog.Logger) (*tls.Config, error) {
	r := &reloader{files: f, log: log, checked: time.Now()}
	if err := r.load(); err != nil {
		return nil, err
	}
	return &tls.Config{GetConfigForClient: r.current}, nil
}

type reloader struct {
	files TLSFiles
	log   *slog.Logger

	mu       sync.Mutex
	checked  time.Time
	contents [][]byte
	config   *tls.Config
}

func (r *reloader) current(*tls.ClientHelloInfo) (*tls.Config, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.checked) >= reloadEvery {
		r.checked = time.Now()
		if err := r.load(); err != nil {
			r.log.Warn("keeping the previous TLS certificate", "error", err)
		}
	}
	return r.config, nil
}

func (r *reloader) load() error {
	cert, certErr := pemfile.Read(r.files.Cert)
	key, keyErr := pemfile.Read(r.files.Key)
	var ca []byte
	var caErr error
	if r.files.ClientCA != "" {
		ca, caErr = pemfile.Read(r.files.ClientCA)
	}
	contents := [][]byte{cert, key, ca}
	if r.config != nil && slices.EqualFunc(contents, r.contents, bytes.Equal) {
		return nil
	}
	r.contents = contents
	if err := errors.Join(certErr, keyErr, caErr); err != nil {
		return fmt.Errorf("read the TLS files: %w", err)
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return fmt.Errorf("load %s and %s: %w", r.files.Cert, r.files.Key, err)
	}
	// HTTP/2 is not offered: its flow control would buffer a megabyte for each slow sender.
	config := &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"}}
	if r.files.ClientCA != "" {
		config.ClientAuth, config.ClientCAs = tls.VerifyClientCertIfGiven, x509.NewCertPool()
		if !config.ClientCAs.AppendCertsFromPEM(ca) {
			return fmt.Errorf("%s holds no PEM certificate", r.files.ClientCA)
		}
	}
	r.config = config
	return nil
}
